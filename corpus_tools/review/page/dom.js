// Making elements. Text always goes in as text nodes, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

/** Return a text in parts, with what a pattern finds in <mark>. */
export function marked(text, pattern) {
  const parts = pattern ? text.split(new RegExp(`(${pattern.source})`)) : [text];
  return parts.map((part, at) => (at % 2 ? element("mark", {}, part) : part));
}

export const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

export function clock(seconds, digits = 0) {
  const [whole, fraction] = seconds.toFixed(digits).split(".");
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  const minutes = whole >= 3600 ? `${Math.floor(whole / 3600)}:${two(whole / 60)}` : Math.floor(whole / 60);
  return `${minutes}:${two(whole)}${fraction ? `.${fraction}` : ""}`;
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function say(text, isFault = false) {
  Object.assign(byId("message"), { textContent: text, hidden: !text, className: isFault ? "fault" : "" });
}

/** Ask for a line. The question stays open, with the fault, until `take` succeeds or Escape is pressed. */
export function ask({ title, value = "", note = "", choices = "" }, take) {
  const dialog = byId("question");
  const [form, input, fault] = ["form", "input", ".fault"].map((name) => dialog.querySelector(name));
  dialog.querySelector("h2").textContent = title;
  dialog.querySelector(".faint").textContent = note;
  fault.textContent = "";
  input.value = value;
  input.setAttribute("list", choices);
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (input.readOnly) return;
    input.readOnly = true;
    try {
      await take(input.value);
      dialog.close();
    } catch (error) {
      fault.textContent = error.message;
    }
    input.readOnly = false;
  };
  dialog.showModal();
  input.select();
}

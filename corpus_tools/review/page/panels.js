// What stands above the list: the filters, a word's pronunciations, or the count of an audit or of the repairs.

import { byId, counted, element } from "./dom.js";

export function showOverview(overview) {
  document.title = `${overview.name} · review`;
  byId("corpus").textContent = overview.name;
  byId("who").textContent = overview.who;
  for (const id of ["rows", "reading", "word"]) byId(id).lang = overview.language;
  for (const name of ["recordings", "speakers"]) {
    byId(name).replaceChildren(...overview[name].map((value) => element("option", { value })));
  }
  const { cause, tag } = byId("filters").elements;
  if (cause.length === 1) {
    cause.append(...Object.entries(overview.causes).map(([value, text]) => element("option", { value }, text)));
    tag.append(...Object.entries(overview.marks).map(([value, text]) => element("option", { value }, `${value} ${text}`)));
  }
  showAudit(overview.audit);
}

export function showView(view) {
  for (const panel of document.querySelectorAll("[data-view]")) {
    panel.hidden = panel.dataset.view !== view;
    byId(`tab-${panel.dataset.view}`).ariaCurrent = !panel.hidden;
  }
}

export const chosenFilters = () => Object.fromEntries(new FormData(byId("filters")));

export function showEntry(entry) {
  const row = (tag, cells, className = "") => element("tr", { className }, ...cells.map((cell) => element(tag, {}, cell)));
  const variants = entry?.variants.map((v) => row("td", [v.phones, v.ipa, v.count], v.is_current ? "" : "former")) ?? [];
  const source = entry?.source === "person" ? "From the lexicon" : "By the rules";
  const header = entry && row("th", variants.length ? [source, "IPA", "heard"] : ["It has no pronunciation."]);
  byId("variants").replaceChildren(...(header ? [header, ...variants] : []));
  byId("pronounce").hidden = !entry;
}

export function showAudit(audit) {
  const percent = (value) => `${value.toFixed(1)}%`;
  byId("estimate").textContent = audit?.checked ? `${percent(audit.rate)} wrong` : "No estimate yet";
  byId("audit-note").textContent = audit?.checked
    ? `95% interval ${percent(audit.low)} to ${percent(audit.high)}: ${audit.wrong} of ${counted(audit.checked, "segment")}, ` +
      `drawn from ${audit.population.toLocaleString("en")}. It goes into the next release's card.`
    : "Listen to a random sample of what is accepted. Accept each that is right; correct or reject each that is not.";
}

/** `verdicts` says of each repair that was checked whether it was wrong. */
export function showRepairs(verdicts) {
  const wrong = verdicts.filter(Boolean).length;
  byId("repairs-count").textContent = verdicts.length ? `${wrong} of ${verdicts.length} checked were wrong` : "None checked yet";
}

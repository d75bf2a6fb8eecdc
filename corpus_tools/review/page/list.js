// The list of segments. A row that was decided on stays where it is, so that one can go back to it.

import { call } from "./api.js";
import { byId, clock, counted, element, marked } from "./dom.js";

const AHEAD = 20; // rows that are kept loaded below the current one
const IN_SIGHT = 20; // characters of a row that fit at any width

export class List {
  constructor(causes, open) {
    Object.assign(this, { causes, open, rows: [], current: null, box: byId("rows") });
    this.box.onscroll = () => this.box.scrollHeight - this.box.scrollTop < 2 * this.box.clientHeight && this.extend();
  }

  async load(filters) {
    const page = await call("list", filters);
    Object.assign(this, { filters, rows: [], loading: null, current: null, match: page.match ? new RegExp(page.match, "g") : null });
    this.box.replaceChildren();
    this.add(page);
    this.showTotals(page);
  }

  add({ rows, more }) {
    const known = new Set(this.rows.map((row) => row.id));
    for (const row of rows.filter((row) => !known.has(row.id))) {
      this.rows.push(row);
      this.box.append(this.line(row));
    }
    this.after = more ? rows.at(-1).key : null;
  }

  async extend() {
    const { filters, after } = this;
    if (!after) return;
    this.loading ??= call("list", { ...filters, after })
      .then((page) => this.filters === filters && this.add(page))
      .finally(() => (this.loading = null));
    await this.loading;
  }

  showTotals({ count, seconds }) {
    const what = this.filters.audit ? " to check" : this.filters.status === "review" ? " to review" : "";
    byId("totals").textContent = `${counted(count, "segment")}${what} · ${clock(seconds)}`;
  }

  recount() {
    const { filters } = this;
    clearTimeout(this.timer);
    const count = (page) => this.filters === filters && this.showTotals(page);
    this.timer = setTimeout(() => call("list", filters).then(count, () => {}), 250);
  }

  isDone(row) {
    return this.filters.audit || this.filters.repairs ? row.judged : this.filters.status === "review" && row.status !== "review";
  }

  /** Leave out the start of a text, if the match would be out of sight. */
  fromMatch(words) {
    const at = this.match ? words.search(this.match) : 0;
    return at > IN_SIGHT ? `…${words.slice(Math.max(0, words.lastIndexOf(" ", at - IN_SIGHT / 2)))}` : words;
  }

  line(row) {
    const remark = [row.recording, clock(row.start), this.causes[row.cause]].filter(Boolean).join(" · ");
    row.line = element(
      "li",
      { className: `${row.status}${this.isDone(row) ? " done" : ""}`, role: "option", onclick: () => this.open(row) },
      element("span", { className: row.words ? "" : "faint" }, ...marked(this.fromMatch(row.words) || "(no text)", this.match)),
      element("span", { className: "faint" }, `${(row.end - row.start).toFixed(1)} s`),
      element("small", {}, remark),
    );
    row.line.ariaSelected = row === this.current;
    return row.line;
  }

  find(id) {
    return this.rows.find((row) => row.id === id);
  }

  /** Mark a segment's row as the current one. One that has no row leaves the place as it is. */
  mark(id) {
    const row = this.find(id);
    if (!row) return;
    if (this.current) this.current.line.ariaSelected = false;
    this.current = row;
    row.line.ariaSelected = true;
    row.line.scrollIntoView({ block: "nearest" });
    if (this.rows.indexOf(row) > this.rows.length - AHEAD) this.extend().catch(() => {});
  }

  beside(step) {
    return this.rows[this.rows.indexOf(this.current) + step];
  }

  nextOpen() {
    const at = this.rows.indexOf(this.current);
    return [...this.rows.slice(at + 1), ...this.rows.slice(0, at)].find((row) => !this.isDone(row));
  }

  /** Take in a change. If `withNew`, segments that have no row get one below the current. */
  update({ rows, gone }, withNew) {
    let last = this.current;
    for (const fresh of rows) {
      const row = this.find(fresh.id);
      if (row) {
        row.line.replaceWith(this.line(Object.assign(row, fresh)));
      } else if (withNew && last) {
        this.rows.splice(this.rows.indexOf(last) + 1, 0, fresh);
        last.line.after(this.line(fresh));
        last = fresh;
      }
    }
    for (const row of gone.map((id) => this.find(id)).filter(Boolean)) {
      if (row === this.current) this.current = this.beside(-1) ?? null;
      this.rows.splice(this.rows.indexOf(row), 1);
      row.line.remove();
    }
    this.recount();
  }
}

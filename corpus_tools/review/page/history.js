// Undo and redo, for what was done in this tab alone.

import { call, Stopped } from "./api.js";
import { remembered } from "./storage.js";

export class History {
  constructor() {
    this.stacks = remembered("history", { done: [], undone: [] });
  }

  /** Send a request that changes the corpus, and remember it. `typed` is the text that it came from, if any. */
  async send(name, body, typed = null) {
    const answer = await call(name, body);
    this.stacks.change((stacks) => {
      stacks.done.push({ name, body, typed, action: answer.action });
      stacks.undone = [];
    });
    return answer;
  }

  async undo() {
    const last = this.stacks.value.done.at(-1);
    if (!last) throw new Error("Nothing that was done in this tab is left to undo. `corpus history` can undo earlier work.");
    const answer = await call("undo", { action: last.action }).catch((error) => {
      if (!(error instanceof Stopped)) this.stacks.change(({ done }) => done.pop()); // or it would bar the way to earlier ones
      throw error;
    });
    this.stacks.change(({ done, undone }) => undone.push(done.pop()));
    return { ...answer, typed: last.typed };
  }

  /** An undo leaves the segment as it was, so the same request is right again. */
  async redo() {
    const last = this.stacks.value.undone.at(-1);
    if (!last) throw new Error("There is nothing to redo.");
    const answer = await call(last.name, last.body);
    this.stacks.change(({ done, undone }) => done.push({ ...undone.pop(), action: answer.action }));
    return answer;
  }
}

// A suggestion, as changes to a segment's text that are taken or refused one by one.

export class Changes {
  /** Each stretch is [old, new], where new is null if the suggestion leaves those words as they are. The choices of `earlier` stay. */
  constructor(stretches, earlier = null) {
    this.stretches = stretches.map(([old, wanted]) => ({ old, wanted, isTaken: null }));
    this.all = this.stretches.filter((stretch) => stretch.wanted !== null);
    const unmarked = ({ all }) => JSON.stringify(all.map(({ old, wanted }) => [old, wanted].map((text) => text.replace(/ ?#\w+#/g, ""))));
    if (earlier && unmarked(earlier) === unmarked(this)) this.all.forEach((change, at) => (change.isTaken = earlier.all[at].isTaken));
  }

  /** The first change that has been neither taken nor refused. */
  get current() {
    return this.all.find((change) => change.isTaken === null);
  }

  /** After the last one, the round starts again, so that a slip can be put right. */
  decide(isTaken) {
    if (!this.all.length) throw new Error("No change is suggested here. Press e to correct the text.");
    if (!this.current) for (const change of this.all) change.isTaken = null;
    this.current.isTaken = isTaken;
  }

  /** The text with the changes that were taken, and if `withRest` also those that are still open. Null if it has none. */
  text(withRest) {
    const applies = (stretch) => stretch.wanted !== null && (stretch.isTaken ?? withRest);
    if (!this.all.some(applies)) return null;
    return this.stretches.map((stretch) => (applies(stretch) ? stretch.wanted : stretch.old)).filter(Boolean).join(" ");
  }
}

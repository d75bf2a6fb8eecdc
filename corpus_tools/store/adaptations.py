"""The adapted weights of a corpus, for each kind of acoustic model that it has been built with."""

import msgspec

from corpus_tools.store.connection import Table
from schemas.adaptation import AdaptationInfo, StoredAdaptation


class Adaptations(Table):
    def get(self, kind: str) -> StoredAdaptation | None:
        row = self._db.execute("SELECT body, weights FROM profiles WHERE kind = ?", (kind,)).fetchone()
        return StoredAdaptation(msgspec.json.decode(row[0], type=AdaptationInfo), row[1]) if row else None

    def put(self, adapted: StoredAdaptation) -> None:
        row = (adapted.info.kind, msgspec.json.encode(adapted.info), adapted.weights)
        self._db.execute("REPLACE INTO profiles VALUES (?, ?, ?)", row)

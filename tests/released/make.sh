#!/usr/bin/env bash
# Makes 0.1.0.tar.xz. Run it from this folder, with the `corpus` of version 0.1.0 (commit 1012ec5) on the PATH.
set -euo pipefail
target=$PWD/0.1.0.tar.xz bulletin=$PWD/../../corpus_tools/bulletins/pl/bulletin
rm -rf /tmp/released && mkdir -p /tmp/released/input && cd /tmp/released
ffmpeg -v error -i "$bulletin.opus" -t 40 -c copy input/monday.opus
head -n 48 "$bulletin.srt" >input/monday.srt
corpus build input --lang pl -o corpus --acoustic-model builtin
id() { corpus segments corpus | sed -n "$(($1 + 1))p" | cut -f "${2:-1}"; }

corpus decide corpus "$(id 1)" --by reviewer
corpus decide corpus "$(id 2)" --text "$(id 2 8) #spk#" --by reviewer
corpus decide corpus "$(id 3)" --reject --by reviewer
corpus audit corpus --size 3
corpus export corpus --format textgrid -o grids && rm grids/*.wav
printf 'recording\tchannel\nmonday\tTVP\n' >metadata.tsv
corpus release corpus -o release --split random --test-size 0.3 --metadata metadata.tsv --no-audio
corpus restore release --media input -o whole
corpus train whole --model dnn --layers 1 --units 24 --epochs 40 --no-augment -o dnn --device cpu
corpus train whole --model hmm --context 0 --gaussians 1 -o hmm
corpus words cut corpus --commonest 4 -o clips
for clip in clips/*/*.flac; do cp "$clip" "${clip%_*}_1.flac"; done
corpus words train clips -o words --model knn --acoustic-model builtin --split random --test-size 0.5
corpus speakers corpus --name "$(id 1 5)" Lektor
corpus history corpus --undo 4 --by reviewer

# What that version says of all this.
for model in dnn hmm; do corpus eval $model whole --json >$model.jsonl; done
corpus words predict words clips --json >words.jsonl
corpus segments corpus --status all --json >segments.jsonl
corpus history corpus --json >history.jsonl
corpus status corpus --json >status.json
corpus audit corpus --json >audit.json

# To keep the archive small, the adapted heads lose all but their last layer, and pictures and copies are left out.
python - <<'PYTHON'
import sqlite3
from safetensors.numpy import load, save
db = sqlite3.connect("corpus/corpus.db", isolation_level=None)
tensors = load(db.execute("SELECT weights FROM profiles").fetchone()[0])
db.execute("UPDATE profiles SET weights = ?", (save({k: v for k, v in tensors.items() if ".blocks." not in k}),))
db.execute("VACUUM")
db.close()
PYTHON
rm -r whole input ./*/*.png
tar -cJf "$target" --owner 0 --group 0 -- *

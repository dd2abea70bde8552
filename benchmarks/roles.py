"""Rules or a model? Five-fold cross-validation of a linear model for commits' roles, beside `judge`.

Usage: python benchmarks/roles.py THREADS
Each line of THREADS is an issue as JSON, with its comments and with "roles": {"a1b2c3d": "culprit", …}.
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from bot.extract.hashes import find_hashes
from bot.extract.links import widen_to_link
from bot.extract.roles.mentions import mention_at
from bot.readers.github_json import report_from_json
from bot.triage.understand import Understanding, understand

KINDS = {"culprit": ["culprit"], "other roles": ["good", "bad", "fix", "external"]}


def features_of(understood: Understanding, sha: str) -> dict[str, float]:
    """The words around each mention, and their senses, so that the model knows what the rules know."""
    names = []
    for block in understood.document.abridged:
        for found in (found for found in find_hashes(block) if found.sha.startswith(sha)):
            span = widen_to_link(block.text, found.outer_start, found.outer_end)
            mention = mention_at(understood.document, block, *span, "change")
            elsewhere = found.repository and "llvm-project" not in found.repository
            names += [
                block.kind,
                block.source[:4],
                f"{found.in_version} {found.names_file} {bool(elsewhere)}",
            ]
            for where, words in (
                ("before", mention.before[::-1]),
                ("after", mention.after),
                ("lead", mention.lead),
            ):
                for distance, word in enumerate(words[:10]):
                    for name in (word.text, *word.senses):
                        names += [f"{where} {name}", f"{where} {min(distance, 3)} {name}"]
    return dict.fromkeys(names, 1.0)


def show(name: str, expected: np.ndarray, given: np.ndarray) -> None:
    for kind, roles in KINDS.items():
        right = ((expected == given) & np.isin(expected, roles)).sum()
        precision, recall = right / np.isin(given, roles).sum(), right / np.isin(expected, roles).sum()
        print(f"{name:22} {kind:12} precision {precision:.3f}, recall {recall:.3f}")


def main() -> None:
    rows = []
    for line in Path(sys.argv[1]).read_text(encoding="utf-8").splitlines():
        thread = json.loads(line)
        understood = understand(report_from_json(thread))
        ruled = {commit.sha[:7]: commit.role for commit in understood.facts.commits}
        for sha, role in thread["roles"].items():
            rows.append((features_of(understood, sha), role, ruled.get(sha, "mention"), thread["number"]))
    features, expected, ruled, numbers = (np.array(column) for column in zip(*rows, strict=True))
    chances = cross_val_predict(
        LogisticRegression(C=3, max_iter=500),
        DictVectorizer().fit_transform(features),
        expected,
        groups=numbers,
        cv=GroupKFold(5),
        method="predict_proba",
    )
    show("rules", expected, ruled)
    for least in (0.0, 0.6, 0.8):
        best = np.unique(expected)[chances.argmax(axis=1)]
        show(f"model, sure from {least}", expected, np.where(chances.max(axis=1) >= least, best, "mention"))


if __name__ == "__main__":
    main()

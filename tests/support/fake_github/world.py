"""The fake's state, and what people do on it. Each act leaves the webhook that GitHub would send."""

import copy
import hashlib
import hmac
import io
import itertools
import json
import uuid
import zipfile
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

REPOSITORY = "llvm/llvm-project"
RUNNERS = "llvm/triage-runners"
REPOSITORY_ID, RUNNERS_ID = 75821432, 900
LABELS = ["new issue", "openmp", "clang:openmp", "cuda", "performance", "backend:AMDGPU", "backend:NVPTX"]


def stamp(moment=None):
    return (moment or datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%SZ")


def user(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


@dataclass
class Delivery:
    event: str
    payload: dict
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def body(self):
        return json.dumps(self.payload).encode()

    def headers(self, secret, body=None):
        digest = hmac.new(secret.encode(), self.body if body is None else body, hashlib.sha256).hexdigest()
        return {
            "X-GitHub-Event": self.event,
            "X-GitHub-Delivery": self.guid,
            "X-Hub-Signature-256": f"sha256={digest}",
            "Content-Type": "application/json",
        }


class World:
    url = ""

    def __init__(self):
        self.names = {REPOSITORY_ID: REPOSITORY, RUNNERS_ID: RUNNERS}
        self.former_names = {}  # name -> id
        self.has_issues = True
        self.last_edits = {}
        self.labels = list(LABELS)
        self.roles = {"maintainer": "write", "triager": "triage"}
        self.issues = {}
        self.gone = {}  # number -> "deleted" or "transferred"
        self.comments = {}
        self.events = defaultdict(list)
        self.reactions = defaultdict(list)
        self.commits = {}
        self.branches = {}
        self.tags = {}
        self.pulls = {}
        self.runs = {}
        self.artifacts = {}  # run id -> bytes
        self.outbox = []
        self._ids = itertools.count(1000)

    def rename(self, name, repository_id=REPOSITORY_ID):
        self.former_names[self.names[repository_id]] = repository_id
        self.names[repository_id] = name
        for issue in self.issues.values():
            issue["repository_url"] = f"{self.url}/repos/{self.names[REPOSITORY_ID]}"

    def create_repository(self, name):
        """An empty one. If another had that name, its redirects end."""
        self.former_names.pop(name, None)
        repository_id = next(self._ids)
        self.names[repository_id] = name
        return repository_id

    def take_deliveries(self):
        taken, self.outbox = self.outbox, []
        return taken

    def labels_on(self, number):
        return [label["name"] for label in self.issues[number]["labels"]]

    def comments_on(self, number, by=None):
        return [
            comment
            for comment in list(self.comments.values())
            if comment["issue_url"].endswith(f"/issues/{number}") and by in (None, comment["user"]["login"])
        ]

    def open_issue(self, title, body="", *, number=None, labels=("new issue",), by="reporter", at=None):
        number = number or max([0, *self.issues]) + 1
        self.issues[number] = {
            "id": next(self._ids),
            "number": number,
            "repository_url": f"{self.url}/repos/{self.names[REPOSITORY_ID]}",
            "html_url": f"https://github.com/{REPOSITORY}/issues/{number}",
            "title": title,
            "body": body,
            "user": user(by),
            "labels": [{"name": name} for name in labels],
            "assignees": [],
            "state": "open",
            "locked": False,
            "comments": 0,
            **dict.fromkeys(("created_at", "updated_at"), stamp(at)),
            "closed_at": None,
        }
        self._send("issues", "opened", by, issue=self.issues[number])
        return number

    def edit_issue(self, number, by="reporter", **changes):
        if "title" in changes:
            self._event(number, "renamed", by)
        if "body" in changes:
            self.last_edits[number] = stamp()
        self._change(number, "edited", by, changes)

    def lock_issue(self, number, locked=True):
        self._change(number, "locked" if locked else "unlocked", "maintainer", {"locked": locked})

    def assign(self, number, login):
        self._event(number, "assigned", "maintainer", assignee=user(login))
        self._change(number, "assigned", "maintainer", {"assignees": [user(login)]}, assignee=user(login))

    def close_issue(self, number, by="maintainer", commit=None, reason="completed"):
        self._event(number, "closed", by, commit_id=commit)
        self._change(number, "closed", by, {"state": "closed", "state_reason": reason, "closed_at": stamp()})

    def reopen_issue(self, number, by="maintainer"):
        self._event(number, "reopened", by)
        self._change(number, "reopened", by, {"state": "open", "state_reason": "reopened", "closed_at": None})

    def remove_issue(self, number, how="deleted"):
        self.gone[number] = how
        self._change(number, how, "maintainer", {})

    def add_label(self, number, name, by="maintainer"):
        if name not in self.labels:
            self.labels.append(name)  # as GitHub does, unasked
        if name not in self.labels_on(number):
            self._relabel(number, "labeled", name, by, [*self.labels_on(number), name])

    def remove_label(self, number, name, by="maintainer"):
        self._relabel(
            number, "unlabeled", name, by, [other for other in self.labels_on(number) if other != name]
        )

    def delete_label(self, name):
        self.labels.remove(name)
        self._send("label", "deleted", "maintainer", label={"name": name})

    def comment(self, number, body, by="reporter", association=None):
        comment_id = next(self._ids)
        self.comments[comment_id] = {
            "id": comment_id,
            "issue_url": f"{self.url}/repos/{REPOSITORY}/issues/{number}",
            "html_url": f"https://github.com/{REPOSITORY}/issues/{number}#issuecomment-{comment_id}",
            "body": body,
            "user": user(by),
            "author_association": association or ("MEMBER" if by in self.roles else "NONE"),
            # One reading of the clock, or a new second between two would make it look edited.
            **dict.fromkeys(("created_at", "updated_at"), stamp()),
        }
        self._comment_changed(self.comments[comment_id], "created", 1)
        return comment_id

    def edit_comment(self, comment_id, body):
        self.comments[comment_id].update(body=body, updated_at=stamp())
        self._comment_changed(self.comments[comment_id], "edited", 0)

    def hide_comment(self, comment_id):
        """GitHub sends no webhook for this."""
        self.comments[comment_id]["minimized"] = {"reason": "spam"}

    def delete_comment(self, comment_id):
        self._comment_changed(self.comments.pop(comment_id), "deleted", -1)

    def commit(self, message, paths=("README.md",), *, branch="main", parent=None, at=None, sha=None):
        """With `branch=None` it exists only in a fork, and yet can be fetched."""
        parent = parent or self.branches.get(branch) or self.branches.get("main")
        sha = sha or hashlib.sha1(f"{message}{parent}".encode()).hexdigest()
        date = at or datetime(2026, 1, 5, tzinfo=UTC) + timedelta(hours=len(self.commits))
        self.commits[sha] = {
            "sha": sha,
            "commit": {"message": message, "committer": {"date": stamp(date)}},
            "parents": [{"sha": parent}] if parent else [],
            "files": [{"filename": path} for path in paths],
        }
        if branch:
            self.branches[branch] = sha
        return sha

    def cut_branch(self, name):
        self.branches[name] = self.branches["main"]

    def revert(self, sha, *, branch="main"):
        """As Git words it."""
        subject = self.commits[sha]["commit"]["message"].partition("\n")[0]
        return self.commit(
            f'Revert "{subject}"\n\nThis reverts commit {sha}.', self._paths(sha), branch=branch
        )

    def cherry_pick(self, sha, branch):
        message = f"{self.commits[sha]['commit']['message']}\n\n(cherry picked from commit {sha})"
        return self.commit(message, self._paths(sha), branch=branch)

    def merge_pull(self, title, body="", paths=("README.md",), *, number=None, at=None):
        number = self.open_issue(title, body, number=number, labels=(), by="author", at=at)
        self.outbox.pop()
        issue = self.issues[number]
        issue.update(state="closed", closed_at=stamp(at), pull_request={"merged_at": stamp(at)})
        shared = ("number", "title", "body", "user", "state", "created_at", "updated_at", "closed_at")
        self.pulls[number] = {key: issue[key] for key in shared} | {
            "merged_at": stamp(at),
            "merge_commit_sha": self.commit(f"{title} (#{number})", paths),
        }
        self._send("pull_request", "closed", "author", pull_request=self.pulls[number])
        return number

    def open_pull(self, title, body, head, *, into="main", from_a_fork=True):
        number = self.open_issue(title, body, labels=(), by="author")
        self.outbox.pop()
        issue = self.issues[number]
        issue["pull_request"] = {"merged_at": None}
        self.pulls[number] = {key: issue[key] for key in ("number", "title", "body", "user", "state")} | {
            "base": {"ref": into, "repo": {"id": REPOSITORY_ID}},
            "head": {"repo": {"id": next(self._ids) if from_a_fork else REPOSITORY_ID}},
        }
        self.push(number, head)
        return number

    def push(self, number, sha):
        pull = self.pulls[number]
        pull["head"]["sha"] = sha
        pull["head"]["repo"]["pushed_at"] = pull["updated_at"] = stamp()

    def queue_run(self, inputs):
        run_id = next(self._ids)
        title = f"reproduce {inputs['request_id']}"
        self.runs[run_id] = {
            "id": run_id,
            "display_title": title,
            "status": "queued",
            "conclusion": None,
            "inputs": inputs,
        }
        return run_id

    def start_run(self, run_id):
        self._run_changed(run_id, "in_progress", None)

    def finish_run(self, run_id, conclusion="success", result=None, archive=None):
        if result is not None:
            buffer = io.BytesIO()
            with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as opened:
                opened.writestr("result.json", result)
            archive = buffer.getvalue()
        if archive is not None:
            self.artifacts[run_id] = archive
        self._run_changed(run_id, "completed", conclusion)

    def shown_run(self, run_id):
        return {key: value for key, value in self.runs[run_id].items() if key != "inputs"}

    def _paths(self, sha):
        return [file["filename"] for file in self.commits[sha]["files"]]

    def _run_changed(self, run_id, status, conclusion):
        self.runs[run_id].update(status=status, conclusion=conclusion)
        self._send("workflow_run", status, "runner", RUNNERS_ID, workflow_run=self.shown_run(run_id))

    def _relabel(self, number, action, name, by, names):
        self._event(number, action, by, label={"name": name})
        self._change(
            number, action, by, {"labels": [{"name": other} for other in names]}, label={"name": name}
        )

    def _event(self, number, kind, by, **details):
        event = {"id": next(self._ids), "event": kind, "actor": user(by), "created_at": stamp()}
        self.events[number].append(event | details)

    def _change(self, number, action, by, changes, **extra):
        self.issues[number].update(changes, updated_at=stamp())
        self._send("issues", action, by, issue=self.issues[number], **extra)

    def _comment_changed(self, comment, action, added):
        issue = self.issues[int(comment["issue_url"].rpartition("/")[2])]
        issue.update(comments=issue["comments"] + added, updated_at=stamp())
        self._send("issue_comment", action, comment["user"]["login"], issue=issue, comment=comment)

    def _send(self, event, action, by, repository_id=REPOSITORY_ID, **parts):
        repository = {"id": repository_id, "full_name": self.names[repository_id]}
        payload = {"action": action, **parts, "repository": repository, "sender": user(by)}
        self.outbox.append(Delivery(event, copy.deepcopy(payload)))

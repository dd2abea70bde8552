"""The REST routes of the fake, with the traps of the real ones."""

import json
from datetime import UTC, datetime, timedelta

from aiohttp import web

from tests.support.fake_github.world import REPOSITORY_ID, RUNNERS_ID, stamp

INSTALLATION_TOKEN = "ghs_12345_installation.token"
MOST_BY_PAGE_NUMBER = 10_000

routes = web.RouteTableDef()
GITHUB = web.AppKey("github", object)
LOGIN = web.RequestKey("login", str)
GRANT = web.RequestKey("grant", dict)
PERMISSIONS = {
    **dict.fromkeys(("issues", "labels"), "issues"),
    **dict.fromkeys(("commits", "compare", "branches", "contents", "git", "tags"), "contents"),
    "pulls": "pull_requests",
    "actions": "actions",
    "collaborators": "metadata",
}
REPO = "/repos/{owner}/{repo}"
ISSUE = REPO + r"/issues/{number:\d+}"


def refuse(kind, message):
    return kind(text=json.dumps({"message": message}), content_type="application/json")


def route(verb, path):
    """Handlers get the fake, the request and its JSON body; they return a response or JSON."""

    def register(handler):
        async def handle(request):
            body = await request.json() if request.body_exists else None
            if path.startswith(REPO):
                check_repository(request.app[GITHUB], request, path.removeprefix(REPO))
            answer = handler(request.app[GITHUB], request, body)
            return answer if isinstance(answer, web.Response) else web.json_response(answer)

        routes.route(verb, path)(handle)
        if path.startswith(REPO):
            routes.route(verb, "/repositories/{repository_id}" + path.removeprefix(REPO))(handle)
        return handler

    return register


def id_asked_for(github, request):
    if "repository_id" in request.match_info:
        return int(request.match_info["repository_id"])
    name = "{owner}/{repo}".format_map(request.match_info)
    if moved := github.former_names.get(name):
        redirect = web.HTTPMovedPermanently if request.method == "GET" else web.HTTPTemporaryRedirect
        rest = request.path_qs.removeprefix(f"/repos/{name}")
        raise redirect(f"{github.url}/repositories/{moved}{rest}", text='{"message": "Moved Permanently"}')
    return found({known.casefold(): key for key, known in github.names.items()}, name.casefold())


def check_repository(github, request, rest):
    """That it exists and holds anything, and that an installation's token covers the request."""
    repository_id = id_asked_for(github, request)
    found(github.names, repository_id)
    if rest == "":
        return
    if repository_id not in (REPOSITORY_ID, RUNNERS_ID):
        raise refuse(web.HTTPNotFound, "Not Found")
    if rest != "/installation" and (token := request[GRANT]):
        is_pull = rest.startswith("/issues/") and int(request.match_info.get("number", 0)) in github.pulls
        level = token["permissions"].get("pull_requests" if is_pull else PERMISSIONS[rest.split("/")[1]])
        reaches = repository_id in token.get("repository_ids", [repository_id])
        if not (reaches and (level == "write" or (level and request.method == "GET"))):
            raise refuse(web.HTTPForbidden, "Resource not accessible by integration")


def page(request, items):
    """Links carry a cursor; deep page numbers are refused, as on a large repository."""
    size = min(int(request.query.get("per_page", 30)), 100)
    start = int(request.query.get("after") or (int(request.query.get("page", 1)) - 1) * size)
    if "after" not in request.query and start + size >= MOST_BY_PAGE_NUMBER:
        raise refuse(web.HTTPUnprocessableEntity, "Pagination with the page parameter is not supported")
    more = start + size < len(items)
    headers = {"Link": f'<{request.url.update_query(after=start + size)}>; rel="next"'} if more else {}
    return web.json_response(items[start : start + size], headers=headers)


def listing(request, items):
    query = request.query
    recent = [item for item in items if item["updated_at"] >= query.get("since", "")]
    recent.sort(
        key=lambda item: item[query.get("sort", "created") + "_at"], reverse=query.get("direction") != "asc"
    )
    return page(request, recent)


def found(mapping, key):
    if key not in mapping:
        raise refuse(web.HTTPNotFound, "Not Found")
    return mapping[key]


def issue_number(github, request):
    number = int(request.match_info["number"])
    if not github.has_issues:
        raise refuse(web.HTTPGone, "Issues are disabled for this repo")
    if github.gone.get(number) == "deleted":
        raise refuse(web.HTTPGone, "This issue was deleted")
    if github.gone.get(number) == "transferred":
        rest = request.path.rpartition(f"/{number}")[2]
        raise web.HTTPMovedPermanently(f"{github.url}/transferred/{number}{rest}", text="{}")
    return found(github.issues, number)["number"]


@route("GET", REPO + "/installation")
def installation(github, request, body):
    return {"id": 7, "permissions": github.permissions}


@route("GET", "/app/installations")
def installations(github, request, body):
    return [installation(github, request, body)]


@route("POST", "/app/installations/7/access_tokens")
def access_token(github, request, body):
    expires = stamp(datetime.now(UTC) + timedelta(hours=1))
    for name, level in body["permissions"].items():
        if github.permissions.get(name) not in (level, "write"):
            raise refuse(web.HTTPUnprocessableEntity, "The permissions requested are not granted")
    token = f"{INSTALLATION_TOKEN}{len(github.grants)}"
    github.grants[token] = body
    return web.json_response({"token": token, "expires_at": expires}, status=201)


@routes.post("/organizations/{owner}/settings/apps/new")
async def confirm_manifest(request):
    github = request.app[GITHUB]
    github.manifest = json.loads((await request.post())["manifest"])
    raise web.HTTPFound(f"{github.manifest['redirect_url']}?code=abc&state={request.query['state']}")


@route("POST", "/app-manifests/abc/conversions")
def convert_manifest(github, request, body):
    app = {"id": 12345, "html_url": f"{github.url}/apps/triage", "webhook_secret": "made-by-github"}
    return web.json_response(app | {"pem": github.app_env["TRIAGE_GITHUB_APP_KEY"]}, status=201)


@route("POST", "/graphql")
def last_edit(github, request, body):
    assert "lastEditedAt" in body["query"]
    issue = {"lastEditedAt": github.last_edits.get(body["variables"]["number"])}
    return {"data": {"repository": {"issue": issue}}}


@route("GET", REPO)
def repository(github, request, body):
    key = id_asked_for(github, request)
    name = github.names[key]
    return {"id": key, "full_name": name, "private": name in github.private, "has_issues": github.has_issues}


@route("GET", REPO + "/labels")
def labels(github, request, body):
    return page(request, [{"name": name} for name in github.labels])


@route("GET", REPO + "/collaborators/{login}/permission")
def permission(github, request, body):
    role = github.roles.get(request.match_info["login"], "read")
    return {"role_name": role, "permission": {"triage": "read", "maintain": "write"}.get(role, role)}


@route("GET", REPO + "/issues")
def issues(github, request, body):
    state, creator = request.query.get("state", "open"), request.query.get("creator")
    return listing(
        request,
        [
            issue
            for number, issue in list(github.issues.items())
            if number not in github.gone
            and state in ("all", issue["state"])
            and creator in (None, issue["user"]["login"])
        ],
    )


@route("POST", REPO + "/issues")
def create_issue(github, request, body):
    number = github.open_issue(
        body["title"], body.get("body"), labels=body.get("labels", ()), by=request[LOGIN]
    )
    return web.json_response(github.issues[number], status=201)


@route("GET", REPO + "/issues/comments")
def all_comments(github, request, body):
    return listing(request, list(github.comments.values()))


@route("GET", ISSUE)
def issue(github, request, body):
    return github.issues[issue_number(github, request)]


@route("GET", "/transferred/{number}/{listing}")
def transferred_listing(github, request, body):
    number = int(request.match_info["number"])
    return github.events[number] if request.match_info["listing"] == "events" else github.comments_on(number)


@route("GET", "/transferred/{number}")
def transferred_issue(github, request, body):
    elsewhere = {"number": 1, "repository_url": f"{github.url}/repos/llvm/elsewhere"}
    return github.issues[int(request.match_info["number"])] | elsewhere


@route("GET", ISSUE + "/events")
def events(github, request, body):
    return page(request, github.events[issue_number(github, request)])


@route("POST", ISSUE + "/labels")
def add_labels(github, request, body):
    number = issue_number(github, request)
    for name in body["labels"]:
        github.add_label(number, name, by=request[LOGIN])
    return github.issues[number]["labels"]


@route("GET", ISSUE + "/comments")
def comments(github, request, body):
    since = request.query.get("since", "")
    return page(
        request,
        [one for one in github.comments_on(issue_number(github, request)) if one["updated_at"] >= since],
    )


@route("POST", ISSUE + "/comments")
def create_comment(github, request, body):
    if len(body["body"]) > 65536:
        raise refuse(web.HTTPUnprocessableEntity, "Body is too long (maximum is 65536 characters)")
    comment_id = github.comment(issue_number(github, request), body["body"], by=request[LOGIN])
    return web.json_response(github.comments[comment_id], status=201)


@route("PATCH", REPO + "/issues/comments/{id}")
def edit_comment(github, request, body):
    comment = found(github.comments, int(request.match_info["id"]))
    github.edit_comment(comment["id"], body["body"])
    return comment


@route("DELETE", REPO + "/issues/comments/{id}")
def delete_comment(github, request, body):
    github.delete_comment(found(github.comments, int(request.match_info["id"]))["id"])
    return web.Response(status=204)


@route("POST", REPO + "/issues/comments/{id}/reactions")
def react(github, request, body):
    github.reactions[found(github.comments, int(request.match_info["id"]))["id"]].append(body["content"])
    return web.json_response({"content": body["content"]}, status=201)


def ancestry(github, sha):
    """From the commit back to the first."""
    while sha:
        yield github.commits[sha]
        sha = next((parent["sha"] for parent in github.commits[sha]["parents"]), None)


def resolve(github, ref):
    named = github.branches.get(ref) or github.tags.get(ref)
    return named or next((sha for sha in github.commits if sha.startswith(ref)), None)


def without_files(commit):
    return {key: value for key, value in commit.items() if key != "files"}


@route("GET", REPO + "/commits")
def commits(github, request, body):
    query = request.query
    if not github.commits:
        raise refuse(web.HTTPConflict, "Git Repository is empty.")
    if (head := resolve(github, query.get("sha", "main"))) is None:
        raise refuse(web.HTTPNotFound, "Not Found")
    return page(
        request,
        [
            without_files(commit)
            for commit in ancestry(github, head)
            if query.get("since", "") <= commit["commit"]["committer"]["date"] <= query.get("until", "9")
            and any(file["filename"].startswith(query.get("path", "")) for file in commit["files"])
        ],
    )


@route("GET", REPO + "/commits/{ref}")
def commit(github, request, body):
    if sha := resolve(github, request.match_info["ref"]):
        return github.commits[sha]
    raise refuse(web.HTTPUnprocessableEntity, "No commit found for SHA")


@route("GET", REPO + "/commits/{ref}/pulls")
def pulls_of_commit(github, request, body):
    return [pull for pull in github.pulls.values() if pull["merge_commit_sha"] == request.match_info["ref"]]


@route("GET", REPO + "/compare/{basehead:.+}")
def compare(github, request, body):
    ends = [resolve(github, ref) for ref in request.match_info["basehead"].split("...")]
    if None in ends:
        raise refuse(web.HTTPNotFound, "Not Found")
    base, head = ({commit["sha"]: commit for commit in ancestry(github, sha)} for sha in ends)
    ahead = [without_files(head[sha]) for sha in reversed(head) if sha not in base]
    behind = any(sha not in head for sha in base)
    shared = next((without_files(head[sha]) for sha in head if sha in base), None)
    if shared is None:
        raise refuse(web.HTTPNotFound, "No common ancestor")
    status = ("diverged" if behind else "ahead") if ahead else ("behind" if behind else "identical")
    # Paged, it begins with the oldest. Otherwise it ends with the newest.
    shown = ahead[: min(int(request.query["per_page"]), 100)] if "per_page" in request.query else ahead[-250:]
    return {"status": status, "total_commits": len(ahead), "commits": shown, "merge_base_commit": shared}


@route("GET", REPO + "/git/matching-refs/heads/{prefix:.*}")
def matching_refs(github, request, body):
    return [
        {"ref": f"refs/heads/{name}", "object": {"type": "commit", "sha": sha}}
        for name, sha in sorted(github.branches.items())
        if name.startswith(request.match_info["prefix"])
    ]


@route("GET", REPO + "/pulls")
def pulls(github, request, body):
    listed = [one for one in github.pulls.values() if one.get("base", {}).get("ref") == request.query["base"]]
    return page(request, sorted(listed, key=lambda one: one["updated_at"], reverse=True))


@route("GET", REPO + "/pulls/{number}")
def pull(github, request, body):
    return found(github.pulls, int(request.match_info["number"]))


@route("GET", REPO + "/actions/workflows/{name}")
def workflow(github, request, body):
    return {"state": found(github.workflows, request.match_info["name"])}


@route("POST", REPO + "/actions/workflows/{name}/dispatches")
def dispatch(github, request, body):
    found(github.workflows, request.match_info["name"])
    if len(json.dumps(body["inputs"])) > 65535:
        raise refuse(web.HTTPUnprocessableEntity, "inputs are too large")
    run_id = github.queue_run(body["inputs"])
    return {"workflow_run_id": run_id} if body.get("return_run_details") else web.Response(status=204)


@route("GET", REPO + "/actions/workflows/{name}/runs")
def runs(github, request, body):
    return {"total_count": len(github.runs), "workflow_runs": [github.shown_run(key) for key in github.runs]}


def run_id_of(github, request):
    return found(github.runs, int(request.match_info["id"]))["id"]


@route("GET", REPO + "/actions/runs/{id}")
def run(github, request, body):
    return github.shown_run(run_id_of(github, request))


@route("POST", REPO + "/actions/runs/{id}/cancel")
def cancel(github, request, body):
    run_id = run_id_of(github, request)
    if github.runs[run_id]["status"] == "completed":
        raise refuse(web.HTTPConflict, "Cannot cancel a workflow run that is completed.")
    github.finish_run(run_id, "cancelled")
    return web.json_response({}, status=202)


@route("GET", REPO + "/actions/runs/{id}/artifacts")
def artifacts(github, request, body):
    run_id = run_id_of(github, request)
    listed = [{"id": run_id, "name": "result"}] if run_id in github.artifacts else []
    return {"total_count": len(listed), "artifacts": listed}


@route("GET", REPO + "/actions/artifacts/{id}/zip")
def download(github, request, body):
    return web.Response(status=302, headers={"Location": f"{github.url}/blobs/{request.match_info['id']}"})


@route("GET", "/blobs/{id}")
def blob(github, request, body):
    if "Authorization" in request.headers:
        raise refuse(web.HTTPBadRequest, "The file host was sent a token")
    return web.Response(body=found(github.artifacts, int(request.match_info["id"])))

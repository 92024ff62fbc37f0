// Keeps one comment on a pull request up to date, through GitHub's REST API.
import { InputError, messageOf } from "../../engine/base/errors.ts";

const PAGE = 100;
/** GitHub refuses more than 65,536. */
const MOST_CHARACTERS = 65_000;
const TIMEOUT_MS = 30_000;

export interface Place {
  api: string;
  token: string;
  repository: string;
  pr: number;
  key: string;
  signal: AbortSignal;
}

interface Comment {
  id: number;
  body?: string;
  user: { login: string; type: string } | null;
}

const FORBIDDEN = Symbol("forbidden");

async function request<Reply>(
  place: Place,
  method: string,
  path: string,
  body?: object,
): Promise<Reply | typeof FORBIDDEN> {
  const url = place.api.replace(/\/$/, "") + path;
  const reply = await fetch(url, {
    method,
    headers: { authorization: `Bearer ${place.token}`, accept: "application/vnd.github+json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.any([place.signal, AbortSignal.timeout(TIMEOUT_MS)]),
  }).catch((thrown) => {
    throw new InputError(`Cannot reach ${url}: ${messageOf(thrown.cause ?? thrown)}. Check GITHUB_API_URL.`);
  });
  const isRateLimit = reply.headers.get("x-ratelimit-remaining") === "0" || reply.headers.has("retry-after");
  if (reply.status === 403 && !isRateLimit) return FORBIDDEN;
  if (reply.ok) return (await reply.json()) as Reply;
  const said = (await reply.text()).slice(0, 200);
  throw new InputError(`Cannot ${method} ${url}: GitHub answered ${reply.status} ${said}. Check the token and --pr.`);
}

/** Anyone can write the marker, so the author counts too. A workflow's token is no user, and writes as a bot. */
async function ownComment(place: Place, marker: string): Promise<Comment | undefined> {
  const me = await request<{ login: string }>(place, "GET", "/user");
  const isOwn = ({ user, body }: Comment): boolean =>
    body?.startsWith(marker) === true && (me === FORBIDDEN ? user?.type === "Bot" : user?.login === me.login);
  for (let page = 1; ; page++) {
    const path = `/repos/${place.repository}/issues/${place.pr}/comments?per_page=${PAGE}&page=${page}`;
    const comments = await request<Comment[]>(place, "GET", path);
    if (comments === FORBIDDEN) return undefined;
    if (comments.some(isOwn) || comments.length < PAGE) return comments.find(isOwn);
  }
}

function shortened(markdown: string): string {
  if (markdown.length <= MOST_CHARACTERS) return markdown;
  const end = markdown.lastIndexOf("\n", MOST_CHARACTERS);
  return `${markdown.slice(0, end > 0 ? end : MOST_CHARACTERS)}\n\nThe rest is in the job's summary.\n`;
}

export async function keepComment(markdown: string, place: Place): Promise<"added" | "updated" | "forbidden"> {
  const marker = `<!-- weir ${encodeURIComponent(place.key).replaceAll("-", "%2D").slice(0, 200)} -->`;
  const content = { body: `${marker}\n${shortened(markdown)}` };
  const own = await ownComment(place, marker);
  const issues = `/repos/${place.repository}/issues`;
  const reply = own
    ? await request(place, "PATCH", `${issues}/comments/${own.id}`, content)
    : await request(place, "POST", `${issues}/${place.pr}/comments`, content);
  if (reply === FORBIDDEN) return "forbidden";
  return own ? "updated" : "added";
}

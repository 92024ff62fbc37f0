// From a row to an HTTP request: the row is its body, fills its address, or is a recorded request itself.
import { InputError } from "../base/errors.ts";
import { basicAuthorization } from "../base/url.ts";
import type { Request } from "../load/feeds/recorded/log_lines.ts";
import { routeNamer } from "../load/routes/route_names.ts";
import { jsonOf } from "../tables/json_rows.ts";
import type { PlainRow } from "../tables/row_file.ts";

export interface HttpOptions {
  method?: string;
  headers?: [name: string, value: string][];
  connections?: number;
  /** With it, a request holds up to so many rows, as NDJSON. */
  batchRows?: number;
  /** In the place of the row. */
  body?: string;
  check?: string;
  /** Each row is a request from a log or a HAR. */
  isRecorded?: boolean;
}

export interface HttpRequest {
  method: string;
  path: string;
  /** Names and values in turn. */
  headers: string[];
  body: string | null;
}

const PLACEHOLDER = /\{([\p{L}\d_ .-]+)\}/u;

export function takesBody(method: string): boolean {
  return method !== "GET" && method !== "HEAD";
}

export function hasPlaceholders(address: string): boolean {
  return PLACEHOLDER.test(address);
}

/** Text, and between each two the name of a field. They are all behind the host, so no row can change that. */
function templateOf(address: string): string[] {
  const afterHost = address.replace(/^\w+:\/\/[^/?#]*/, "").replace(/#.*/s, "");
  const parts = (afterHost.startsWith("/") ? afterHost : `/${afterHost}`).split(PLACEHOLDER);
  return parts.map((part, at) => (at % 2 === 0 ? part.replace(/[^!#-~]+/g, encodeURIComponent) : part));
}

function filled(template: string[], row: PlainRow): string {
  let path = template[0];
  for (let at = 1; at < template.length; at += 2) {
    const name = template[at];
    if (!Object.hasOwn(row, name))
      throw new InputError(
        `Cannot fill {${name}} in the address: the row has only ${Object.keys(row).slice(0, 20).join(", ")}. For a brace of its own, write %7B.`,
      );
    // A segment of dots would lead a server up its paths.
    path +=
      encodeURIComponent(String(row[name] ?? "")).replace(/^\.+$/, (dots) => "%2E".repeat(dots.length)) +
      template[at + 1];
  }
  return path;
}

function typeOf({ body, batchRows }: HttpOptions): string {
  if (batchRows !== undefined) return "application/x-ndjson";
  return body === undefined || /^\s*[[{]/.test(body) ? "application/json" : "text/plain";
}

/** `patterns` name routes. */
export function requestMaker(
  address: string,
  options: HttpOptions,
  patterns: string[],
): { requestOf(rows: PlainRow[]): HttpRequest; routeOf(row: PlainRow): string } {
  const { method = "POST", headers: given = [], batchRows, body } = options;
  const authorization = basicAuthorization(new URL(address));
  const own = [
    ...(authorization ? [["authorization", authorization]] : []),
    ...given.map(([name, value]) => [name.toLowerCase(), value]),
  ];
  const headersWith = (usual: Record<string, string> = {}): string[] =>
    Object.entries<string>({ ...usual, ...Object.fromEntries(own) }).flat();
  const template = templateOf(address);
  const [plain, typed] = [undefined, { "content-type": typeOf(options) }].map(headersWith);

  if (options.isRecorded) {
    const nameOf = routeNamer(patterns);
    const [prefix, query] = template[0].replace(/\/?(\?|$)/, "$1").split(/\?(.*)/s);
    return {
      routeOf: (row) => nameOf(row.method as string, row.path as string),
      requestOf([row]) {
        const request = row as unknown as Request;
        const content = takesBody(request.method) ? (request.body ?? body ?? null) : null;
        const usual = content === null ? plain : typed;
        const path = prefix + request.path + (query ? `${request.path.includes("?") ? "&" : "?"}${query}` : "");
        return {
          method: request.method,
          path,
          headers: request.headers ? headersWith(request.headers) : usual,
          body: content,
        };
      },
    };
  }
  function bodyOf(rows: PlainRow[]): string {
    return body ?? (batchRows === undefined ? jsonOf(rows[0]) : rows.map((row) => `${jsonOf(row)}\n`).join(""));
  }
  const route = routeNamer(patterns)(method, template.map((part, at) => (at % 2 === 0 ? part : `:${part}`)).join(""));
  const hasBody = takesBody(method);
  return {
    routeOf: () => route,
    requestOf: (rows) => ({
      method,
      path: filled(template, rows[0]),
      headers: hasBody ? typed : plain,
      body: hasBody ? bodyOf(rows) : null,
    }),
  };
}

const SECRET_VALUES =
  /([?&][\w.%-]+=|\bBearer |(?:token|secret|password|key|cookie|authorization)["']?: ?["'])[^\s&"']+/gi;

/** A server's words without the values of queries, what is named as a secret, or any word of `secrets`. */
export function masked(text: string, secrets: string[]): string {
  return secrets
    .flatMap((value) => value.split(/[\s;=]+/))
    .filter(({ length }) => length > 2)
    .sort((a, b) => b.length - a.length)
    .reduce((rest, secret) => rest.replaceAll(secret, "***"), text.replace(SECRET_VALUES, "$1***"));
}

/** The start of a reply's text, without anything of the request's that may be a secret. */
export function shownReply(text: string, { path, headers }: HttpRequest): string {
  const query = path.split(/\?(.*)/s)[1] ?? "";
  const values = [
    ...query.split("&").map((pair) => pair.split(/=(.*)/s)[1] ?? ""),
    ...new URLSearchParams(query).values(),
  ];
  return masked(text, [...values, ...headers.filter((_, at) => at % 2 === 1)])
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 300);
}

// One line of an access log as a request: in the common or combined format, or as JSON.

export interface Request {
  method: string;
  /** With its query, as it goes on the wire. */
  path: string;
  /** What the service replied at the time. */
  status: number | null;
  /** As the file spells it, until the reader turns it into milliseconds. */
  time: unknown;
  /** These are a HAR's. */
  body?: string;
  headers?: Record<string, string>;
}

const COMMON = /\[([^\]]{20,35})\] "([A-Z]{3,10}) (\S+)(?: HTTP\/[\d.]+)?" (\d{3})\b/;
const REQUEST_LINE = /^([A-Z]{3,10}) (\S+) HTTP\//;

/** The names that nginx's examples, pino, Caddy, Traefik, Envoy and Google Cloud use. A path with its query comes first. */
const NAMES = {
  within: ["req", "request", "httpRequest", "res"],
  method: ["method", "request_method", "http_method", "RequestMethod", "requestMethod"],
  path: ["request_uri", "originalUrl", "url", "uri", "path", "RequestPath", "requestUrl"],
  query: ["args", "query_string", "query"],
  status: ["status", "statusCode", "status_code", "DownstreamStatus", "response_code"],
  time: ["time", "timestamp", "@timestamp", "ts", "time_iso8601", "time_local", "msec", "StartUTC", "start_time"],
};

/** Whatever host the text names is dropped. Undefined for what is no path, such as the * of OPTIONS. */
export function pathOf(target: string): string | undefined {
  const path = target.startsWith("/") ? target : /^https?:\/\/[^/?#]*(\/.*|)$/is.exec(target)?.[1];
  if (path === undefined || /^[!$-[\]-~]+$/.test(path)) return path;
  const escaped = path
    .replace(/#.*/s, "")
    .replace(/\\x([\da-f]{2})/gi, "%$1")
    .replaceAll('\\"', '"');
  return Buffer.from(escaped || "/")
    .toString()
    .replace(/[^!#-[\]-~]+/g, encodeURIComponent);
}

export function requestInText(line: string): Request | undefined {
  const found = COMMON.exec(line);
  const path = found && pathOf(found[3]);
  return path ? { method: found[2], path, status: Number(found[4]), time: found[1] } : undefined;
}

function objectIn(line: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(line));
  } catch {
    return {};
  }
}

export function requestInJson(line: string): Request | undefined {
  const entry = objectIn(line);
  // Docker wraps each line of a container's output.
  if (typeof entry.log === "string") return requestInText(entry.log) ?? requestInJson(entry.log);
  const places = [entry, ...NAMES.within.map((name) => Object(entry[name]))];
  function field(names: string[]): unknown {
    for (const place of places)
      for (const name of names) if (place[name] && typeof place[name] !== "object") return place[name];
    return undefined;
  }
  const [, ownMethod, ownPath] = REQUEST_LINE.exec(typeof entry.request === "string" ? entry.request : "") ?? [];
  const method = String(ownMethod ?? field(NAMES.method)).toUpperCase();
  const target = String(ownPath ?? field(NAMES.path));
  const query = field(NAMES.query) ?? "-";
  const path = pathOf(query === "-" || target.includes("?") ? target : `${target}?${String(query).replace(/^\?/, "")}`);
  if (path === undefined || method === "UNDEFINED" || !/^[A-Z]{3,10}$/.test(method)) return undefined;
  return { method, path, status: Number(field(NAMES.status)) || null, time: field(NAMES.time) };
}

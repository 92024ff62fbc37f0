// Asking another system for JSON. No error or recording ever holds the address's credentials or the header.
import { InputError, messageOf } from "../base/errors.ts";

const TIMEOUT_MS = 10_000;

export interface Client {
  /** Without credentials or query. */
  address: string;
  /** Undefined where the server has no such path. */
  // biome-ignore lint/suspicious/noExplicitAny: each reader checks what it takes from a foreign reply
  get(path: string, query?: Record<string, string>): Promise<any>;
}

/** The variable holds "Name: value", or only the value of an Authorization header. */
function headerFrom(variable: string): Headers {
  const [, name = "authorization", value] =
    /^(?:([\w-]+): *)?([ -~]+)$/.exec(process.env[variable]?.trim() ?? "") ?? [];
  if (value === undefined)
    throw new InputError(
      '--header-env needs the name of an environment variable that holds one line, such as "Authorization: Bearer TOKEN".',
    );
  return new Headers({ [name]: value });
}

export function httpClient(given: string, headerVariable: string | undefined, signal: AbortSignal): Client {
  if (!URL.canParse(given)) throw new InputError("Cannot watch that address: write it as http://HOST:PORT.");
  const { origin, pathname, username, password } = new URL(given);
  const address = origin + pathname.replace(/\/(metrics|snapshot)?$/, "");
  const headers = headerVariable === undefined ? new Headers() : headerFrom(headerVariable);
  if (username)
    headers.set(
      "authorization",
      `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64")}`,
    );
  return {
    address,
    async get(path, query) {
      // A redirect could carry the header to another host.
      const options = {
        headers,
        redirect: "manual",
        signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
      } as const;
      const response = await fetch(address + path + (query ? `?${new URLSearchParams(query)}` : ""), options).catch(
        (thrown) => {
          throw new InputError(`Cannot reach ${address}: ${messageOf(thrown.cause ?? thrown)}. Check the address.`);
        },
      );
      const body = await response.json().catch(() => undefined);
      if (response.ok || response.status === 404) return response.ok ? body : undefined;
      const remedy = [401, 403].includes(response.status)
        ? "Give it credentials with --header-env."
        : (Object(body).error ?? "Check the address.");
      throw new InputError(`Cannot read ${address}${path}: it answered ${response.status}. ${remedy}`);
    },
  };
}

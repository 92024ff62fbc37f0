// Asking another system for JSON. No error or recording ever holds the address's credentials or the header.

import retry, { AbortError } from "p-retry";
import { InputError, messageOf } from "../base/errors.ts";
import { basicAuthorization } from "../base/url.ts";

const TIMEOUT_MS = 10_000;
/** undici's own retries would not do: they go on with a reply that was cut off only if the server takes ranges. */
const RETRYING = { retries: 2, minTimeout: 200 };

export interface Client {
  /** Without credentials or query. */
  address: string;
  /** Undefined where the server has no such path, or no JSON there. A fault that may pass is tried again. */
  // biome-ignore lint/suspicious/noExplicitAny: each reader checks what it takes from a foreign reply
  get(path: string, query?: Record<string, string>): Promise<any>;
}

export function httpClient(given: string, ownHeaders: [name: string, value: string][], signal: AbortSignal): Client {
  if (!URL.canParse(given)) throw new InputError("Cannot watch that address: write it as http://HOST:PORT.");
  const { origin, pathname } = new URL(given);
  const address = origin + pathname.replace(/\/(metrics|snapshot)?$/, "");
  const headers = new Headers(ownHeaders);
  const authorization = basicAuthorization(new URL(given));
  if (authorization !== undefined) headers.set("authorization", authorization);

  async function ask(path: string, query: Record<string, string> | undefined): Promise<unknown> {
    const response = await fetch(address + path + (query ? `?${new URLSearchParams(query)}` : ""), {
      headers,
      // A redirect could carry the header to another host.
      redirect: "manual",
      signal: AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]),
    }).catch((thrown) => {
      throw new InputError(`Cannot reach ${address}: ${messageOf(thrown.cause ?? thrown)}. Check the address.`);
    });
    const { ok, status } = response;
    const body = await response.json().catch(() => undefined);
    if (ok && body === undefined && response.headers.get("content-type")?.includes("json"))
      throw new InputError(
        `Cannot read ${address}${path}: its reply was cut off, or took over ${TIMEOUT_MS / 1000} s. Look at its load and its log.`,
      );
    if (ok || status === 404) return ok ? body : undefined;
    const remedy = [401, 403].includes(status)
      ? "Give it credentials with --header-env."
      : (Object(body).error ?? "Check the address.");
    const fault = new InputError(`Cannot read ${address}${path}: it answered ${status}. ${remedy}`);
    const mayPass = status >= 500 || status === 429;
    throw mayPass ? fault : new AbortError(fault);
  }

  return { address, get: (path, query) => retry(() => ask(path, query), { ...RETRYING, signal }) };
}

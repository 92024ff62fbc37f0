// The flags that shape HTTP requests, and say where to serve.

import { readFileSync, statSync } from "node:fs";
import { METHODS, validateHeaderName, validateHeaderValue } from "node:http";
import { InputError, messageOf } from "../../engine/base/errors.ts";
import { fileError } from "../../engine/base/file_errors.ts";
import { filesRead } from "../../engine/base/files.ts";
import { oneOf, wholeNumber } from "../../engine/base/quantity.ts";
import { checkOf } from "../../engine/targets/replies.ts";
import { option, repeated, text } from "../cli/arguments.ts";
import type { Address } from "../diagnose/serve.ts";

type Header = [name: string, value: string];

/** The message leaves the value out, since it may be a secret. */
function checked([name, value]: Header, label: string): Header {
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    throw new InputError(
      `${label} has a name or value that HTTP does not allow. Take out any space in the name, and any line break.`,
    );
  }
  return [name, value];
}

function split(given: string, label: string, example: string): Header {
  const [, name, value] = /^([^:=]+)[:=](.*)$/s.exec(given) ?? [];
  if (name === undefined) throw new InputError(`${label} needs a name and a value, such as ${example}.`);
  return [name.trim(), value.trim()];
}

const parseHeader = (given: string, label: string): Header => checked(split(given, label, '"X-Tenant: acme"'), label);

/** No message repeats what may be a secret that the shell has put in the variable's place. */
function parseHeaderEnv(given: string, label: string): Header {
  const [name, variable] = /[:=]/.test(given) ? split(given, label, "Authorization=API_TOKEN") : [undefined, given];
  const value = process.env[variable]?.trim();
  if (!value) {
    const which = name !== undefined && /^[A-Z_][A-Z\d_]*$/.test(variable) ? `the variable ${variable}` : "a variable";
    throw new InputError(`${label} names ${which} that is not set. Export it, and give its name without a $.`);
  }
  if (name !== undefined) return checked([name, value], label);
  // A variable alone holds the whole header, or only the value of Authorization.
  return /^[\w-]+:/.test(value) ? parseHeader(value, label) : checked(["Authorization", value], label);
}

/** Where a tool is to serve. */
export function parseAddress(value: string, label: string): Address {
  const [, host = "127.0.0.1", port] = /^(?:\[?(.+?)\]?:)?(\d{1,5})$/.exec(value) ?? [];
  if (!(Number(port) < 65_536)) throw new InputError(`${label} needs PORT or HOST:PORT, not "${value}".`);
  return { host, port: Number(port) };
}

function parseMethod(value: string, label: string): string {
  return oneOf(...METHODS.filter((name) => name !== "CONNECT"))(value.trim().toUpperCase(), label);
}

function parseBody(value: string): string {
  const path = value.replace(/^@/, "");
  if (!value.startsWith("@") && !(/^[^\n{[]{1,200}$/.test(path) && statSync(path, { throwIfNoEntry: false })?.isFile()))
    return value;
  filesRead.add(path);
  try {
    return readFileSync(path, "utf8");
  } catch (thrown) {
    throw fileError("read", path, thrown);
  }
}

function parseCheck(value: string, label: string): string {
  try {
    checkOf(value);
    return value;
  } catch (thrown) {
    throw new InputError(`In ${label}, ${messageOf(thrown)}`);
  }
}

export function parsePath(value: string, label: string): string {
  if (value.startsWith("/")) return value;
  throw new InputError(`${label} needs a path that begins with /, such as /health, not "${value}".`);
}

function parseRoute(value: string, label: string): string {
  const [, method, path] = /^(?:([a-z]+)\s+)?(.*)$/is.exec(value.trim()) ?? [];
  return [method?.toUpperCase(), parsePath(path, label)].filter(Boolean).join(" ");
}

/** What `compare` shares with `feed` and `capacity`. */
export const serviceFlags = {
  serve: option(
    "Start the target with this command, which gets a free PORT. For a broker, it starts the consumer",
    "COMMAND",
    text,
  ),
  ready: option("With --serve: wait until this path replies, and not only for the port", "/PATH", parsePath),
  methods: option("Of a log or a HAR: send these too, beside GET and HEAD", "A,B", (list, label) =>
    list.split(",").map((name) => parseMethod(name, label)),
  ),
  route: repeated("Name the requests that match this, such as 'GET /users/:name'", "PATTERN", parseRoute),
  body: option("HTTP: the body of every request, in place of the row", "TEXT|@FILE", parseBody),
  check: option("HTTP: whether a reply counts, such as 'status == 201 && body.id'", "EXPRESSION", parseCheck),
  headerFrom: option(
    "HTTP: a command that prints headers, such as a login's, once the target is ready",
    "COMMAND",
    text,
  ),
  header: repeated("HTTP: a header", '"NAME: VALUE"', parseHeader),
  headerEnv: repeated(
    "HTTP: a header whose value is in the environment. Without NAME, the variable holds the whole header",
    "[NAME=]VARIABLE",
    parseHeaderEnv,
  ),
};

export const httpFlags = {
  ...serviceFlags,
  method: option("HTTP: the method (default POST)", "METHOD", parseMethod),
  connections: option("HTTP: the most connections (default 4096, opened as needed)", "N", wholeNumber(1)),
  batch: option("HTTP: so many rows in each request, as NDJSON", "N", wholeNumber(1)),
};

// SCHEME://[USER:PASSWORD@]HOST:PORT[,HOST:PORT]/TOPIC?SETTINGS. No message quotes an address, which may hold a password.
import { readFileSync } from "node:fs";
import { InputError, messageOf } from "../../base/errors.ts";

/** `URL` would refuse a list of hosts. */
const PARTS = /^(?<scheme>\w+):\/\/(?:(?<login>[^/?#]*)@)?(?<hosts>[^/?#@]+)(?:\/(?<path>[^?@]*))?(?:\?(?<query>.*))?$/;
const HOST = /^(?:\[(?<ipv6>[\da-f:.]+)\]|(?<name>[\w.-]+))(?::(?<port>\d+))?$/i;
const TLS_FILES = ["ca", "cert", "key"] as const;

/** How one kind of broker is addressed. */
export interface AddressForm {
  /** Such as "Redis". In capitals, it begins the names of the variables `REDIS_USER` and `REDIS_PASSWORD`. */
  name: string;
  /** For the message that refuses an address. */
  usage: string;
  /** Apart from those of TLS. A list holds the only values that a setting may have. */
  settings: Record<string, "text" | "number" | string[]>;
  port: number;
  tlsPort?: number;
  /** The scheme that stands for `&tls`. */
  tlsScheme?: string;
  manyHosts?: boolean;
}

export interface Address {
  hosts: { host: string; port: number }[];
  /** Each as HOST:PORT. */
  servers: string[];
  topic: string;
  settings: Record<string, string | undefined>;
  user: string | undefined;
  password: string | undefined;
  /** The texts of the files that were named. Unset for a plain connection. */
  tls: { ca?: string; cert?: string; key?: string } | undefined;
}

export function badAddress({ name, usage }: AddressForm, fault: string): InputError {
  return new InputError(`Cannot use this address of ${name}: ${fault}. Write ${usage}.`);
}

export function settingFile(setting: string, path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch (thrown) {
    throw new InputError(
      `Cannot read the file that the address names as ${setting} (${messageOf(thrown)}). Check the path.`,
    );
  }
}

function decoded(text: string, form: AddressForm): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw badAddress(form, "a % in it must be written %25");
  }
}

function settingsOf(query: string, form: AddressForm): Address["settings"] {
  const known = [...Object.keys(form.settings), "tls", ...TLS_FILES];
  const settings = Object.fromEntries(new URLSearchParams(query));
  for (const [name, value] of Object.entries(settings)) {
    const allowed = form.settings[name];
    if (!known.includes(name)) throw badAddress(form, `it has a setting that is none of ${known.join(", ")}`);
    if (name === "tls" && /^(false|no|off|0)$/i.test(value)) throw badAddress(form, "to go without TLS, leave tls out");
    if (name !== "tls" && value === "") throw badAddress(form, `${name} has no value`);
    if (allowed === "number" && !/^\d+$/.test(value)) throw badAddress(form, `${name} must be a whole number`);
    if (Array.isArray(allowed) && !allowed.includes(value))
      throw badAddress(form, `${name} must be one of ${allowed.join(", ")}`);
  }
  return settings;
}

function hostsOf(list: string, usualPort: number, form: AddressForm): Address["hosts"] {
  if (list.includes(",") && !form.manyHosts) throw badAddress(form, "it takes one host");
  return list.split(",").map((text) => {
    const found = HOST.exec(text)?.groups;
    const port = Number(found?.port ?? usualPort);
    if (found === undefined || port < 1 || port > 65_535) throw badAddress(form, "its host is not HOST or HOST:PORT");
    return { host: found.ipv6 ?? found.name, port };
  });
}

export function parseAddress(text: string, form: AddressForm, env = process.env): Address {
  const parts = PARTS.exec(text)?.groups;
  if (parts === undefined)
    throw badAddress(form, "it has no host, or a name or password in it has one of / ? # @, which must be %-encoded");
  const settings = settingsOf(parts.query ?? "", form);
  const topic = settings.in ?? decoded(parts.path ?? "", form);
  if (topic === "") throw badAddress(form, "it does not say where the rows go");
  const files = TLS_FILES.flatMap((name) => (settings[name] ? [[name, settingFile(name, settings[name])]] : []));
  const secure = parts.scheme.toLowerCase() === form.tlsScheme || "tls" in settings || files.length > 0;
  const hosts = hostsOf(parts.hosts, secure ? (form.tlsPort ?? form.port) : form.port, form);
  const [user, ...password] = (parts.login ?? "").split(":");
  const prefix = form.name.toUpperCase();
  return {
    hosts,
    servers: hosts.map(({ host, port }) => (host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`)),
    topic,
    settings,
    user: decoded(user, form) || env[`${prefix}_USER`] || undefined,
    password: decoded(password.join(":"), form) || env[`${prefix}_PASSWORD`] || undefined,
    tls: secure ? Object.fromEntries(files) : undefined,
  };
}

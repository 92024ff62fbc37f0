// Each broker behind TLS and a login, with a topic `closed` that the user may not touch.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "zx";
import { startGatedKafka } from "./kafka_gate.ts";
import { scratch, writeFiles } from "./project.ts";
import { freePort, type Server, startMosquitto, startNats, startRabbit, startRedis } from "./servers.ts";

export const LOGIN = { user: "ops", password: "hunter2" };
const { user, password } = LOGIN;

const folder = scratch();
const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(folder, name));
const run = $({ quiet: true });
await run`openssl req -x509 -newkey rsa:2048 -nodes -keyout ${key} -out ${cert} -subj /CN=localhost -addext subjectAltName=DNS:localhost,IP:127.0.0.1`;

/** The setting that makes Weir trust these brokers. */
export const TRUST = `ca=${encodeURIComponent(cert)}`;

export const GUARDED: Record<string, () => Promise<Server>> = {
  nats() {
    const permissions = "{ publish: { deny: closed }, subscribe: { deny: closed } }";
    writeFiles(folder, {
      "nats.conf": `authorization { users: [{ user: ${user}, password: ${password}, permissions: ${permissions} }] }`,
    });
    return startNats("-c", join(folder, "nats.conf"), "--tls", "--tlscert", cert, "--tlskey", key);
  },
  async mqtt() {
    const [passwords, rules] = ["passwords", "rules"].map((name) => join(folder, name));
    writeFiles(folder, { rules: `user ${user}\ntopic rows\n` });
    await run`mosquitto_passwd -c -b ${passwords} ${user} ${password}`;
    const login = ["allow_anonymous false", `password_file ${passwords}`, `acl_file ${rules}`];
    return startMosquitto(`certfile ${cert}`, `keyfile ${key}`, ...login);
  },
  async amqp() {
    const port = await freePort();
    const definitions = {
      vhosts: [{ name: "/" }],
      users: [{ name: user, password, tags: [] }],
      permissions: [{ user, vhost: "/", configure: "", write: "^amq.default$", read: "^rows$" }],
      queues: ["rows", "closed"].map((name) => ({
        name,
        vhost: "/",
        durable: true,
        auto_delete: false,
        arguments: {},
      })),
    };
    writeFiles(folder, { "definitions.json": JSON.stringify(definitions) });
    const tls = [
      `listeners.ssl.1 = 127.0.0.1:${port}`,
      `ssl_options.certfile = ${cert}`,
      `ssl_options.keyfile = ${key}`,
    ];
    const { stop } = await startRabbit(...tls, `load_definitions = ${join(folder, "definitions.json")}`);
    return { address: `127.0.0.1:${port}`, stop };
  },
  redis() {
    const tls = ["--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no"];
    const users = ["--user", "default", "off", "--user", user, "on", `>${password}`, "~rows", "+@stream"];
    return startRedis([...tls, ...users], true);
  },
  kafka: () => startGatedKafka({ cert: readFileSync(cert), key: readFileSync(key) }, user, password),
};

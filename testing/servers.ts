// Real servers on loopback, for the tests and the demos. Each ends with the process that started it.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Child, startProcess } from "../engine/runtime/process.ts";
import { freePort } from "../engine/targets/served.ts";
import { scratch } from "./project.ts";

export { freePort };

/** Asks until the answer is truthy. Fails, with their output, when one of the processes ends or the time is up. */
export async function waitFor<T>(
  what: string,
  ask: () => Promise<T> | T,
  ...children: Child[]
): Promise<NonNullable<T>> {
  let ended = false;
  void Promise.race(children.map((child) => child.exited)).then(() => (ended = true));
  for (const deadlineMs = Date.now() + 120_000; !ended && Date.now() < deadlineMs; await sleep(100)) {
    const answer = await ask();
    if (answer) return answer;
  }
  throw new Error(`Gave up waiting for ${what}.\n${children.map((child) => child.outputTail()).join("\n")}`);
}

export interface Server {
  /** Host and port. */
  address: string;
  stop(): Promise<unknown>;
}

/** Without a port, the announcement's first group is the address. */
async function startServer(command: string, args: string[], announcement: RegExp, port?: number): Promise<Server> {
  const child = startProcess(command, args, { env: { PATH: `${process.env.PATH}:/usr/sbin` } });
  const what = `${command} (on Debian: apt-get install ${command})`;
  const [, address] = await waitFor(what, () => announcement.exec(child.outputTail()), child);
  return { address: port === undefined ? address : `127.0.0.1:${port}`, stop: () => child.stop() };
}

/** It saves nothing. With `tls`, `args` name the certificates. */
export async function startRedis(args: string[] = [], tls = false): Promise<Server> {
  const port = await freePort();
  const ports = tls ? ["--port", "0", "--tls-port", `${port}`] : ["--port", `${port}`];
  const own = ["--bind", "127.0.0.1", ...ports, "--save", "", "--dir", scratch()];
  return startServer("redis-server", [...own, ...args], /Ready to accept connections/, port);
}

/** `settings` are lines of mosquitto.conf. */
export async function startMosquitto(...settings: string[]): Promise<Server> {
  const port = await freePort();
  // As root it would become a user who cannot read the scratch folder.
  const own = [`listener ${port} 127.0.0.1`, "user root", "allow_anonymous true", "set_tcp_nodelay true"];
  const folder = scratch({ "mosquitto.conf": [...own, ...settings, ""].join("\n") });
  return startServer("mosquitto", ["-c", join(folder, "mosquitto.conf")], /mosquitto version \S+ running/, port);
}

/** With a name server of its own, which would otherwise outlive it. `settings` are lines of rabbitmq.conf. */
export async function startRabbit(...settings: string[]): Promise<Server> {
  const [port, namesPort, nodesPort] = await Promise.all([freePort(), freePort(), freePort()]);
  const own = [`listeners.tcp.1 = 127.0.0.1:${port}`, "log.console = true", "log.file = false"];
  const folder = scratch({ "rabbitmq.conf": [...own, ...settings, ""].join("\n"), plugins: "[]." });
  const env = {
    HOME: folder,
    ERL_EPMD_ADDRESS: "127.0.0.1",
    ERL_EPMD_PORT: `${namesPort}`,
    RABBITMQ_DIST_PORT: `${nodesPort}`,
    RABBITMQ_NODENAME: "rabbit@localhost",
    RABBITMQ_CONFIG_FILE: join(folder, "rabbitmq.conf"),
    RABBITMQ_ENABLED_PLUGINS_FILE: join(folder, "plugins"),
    RABBITMQ_MNESIA_BASE: folder,
    RABBITMQ_LOG_BASE: folder,
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: "-kernel inet_dist_use_interface {127,0,0,1}",
  };
  const names = startProcess("epmd", [], { env });
  const broker = startProcess("/usr/lib/rabbitmq/bin/rabbitmq-server", [], { env, cwd: folder });
  await waitFor("rabbitmq-server", () => broker.outputTail().includes("Server startup complete"), names, broker);
  return { address: `127.0.0.1:${port}`, stop: () => broker.stop().then(() => names.stop()) };
}

/** With JetStream. `args` can add credentials or TLS. */
export function startNats(...args: string[]): Promise<Server> {
  const own = ["-a", "127.0.0.1", "-p", "-1", "-js", "-sd", scratch()];
  return startServer("nats-server", [...own, ...args], /client connections on (\S+).*Server is ready/s);
}

/** librdkafka's mock cluster, which lives as long as the kcat that holds it. The broker named here is replaced. */
export function startMockKafka(): Promise<Server> {
  const args = ["-P", "-t", "idle", "-b", "127.0.0.1:1", "-X", "test.mock.num.brokers=1"];
  return startServer("kcat", args, /replaced with (127\.0\.0\.1:\d+)/);
}

/** `scrapes` are its scrape_configs. It scrapes twice a second. */
export async function startPrometheus(scrapes: object[]): Promise<Server> {
  const port = await freePort();
  const settings = { global: { scrape_interval: "500ms" }, scrape_configs: scrapes };
  const folder = scratch({ "prometheus.yml": JSON.stringify(settings) });
  const args = [
    `--config.file=${join(folder, "prometheus.yml")}`,
    `--storage.tsdb.path=${join(folder, "data")}`,
    `--web.listen-address=127.0.0.1:${port}`,
  ];
  return startServer("prometheus", args, /Server is ready/, port);
}

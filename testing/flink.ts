// A local Apache Flink on free loopback ports, for the tests and the demo. It ends with the process that started it.
import { copyFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { $ } from "zx";
import { InputError } from "../engine/base/errors.ts";
import { startProcess } from "../engine/runtime/process.ts";
import { scratch } from "./project.ts";
import { freePort, waitFor } from "./servers.ts";

export interface Flink {
  /** Of its REST interface, such as http://127.0.0.1:40123. */
  url: string;
  /** Compiles a job of one Java file, named as its class, and submits it. Resolves to its id once it runs. */
  submit(javaFile: string, ...args: string[]): Promise<string>;
  /** Resolves when its slots are free. */
  cancel(jobId: string): Promise<void>;
  stop(): Promise<void>;
}

function flinkHome(): string {
  const home = process.env.FLINK_HOME ?? "";
  if (existsSync(join(home, "bin/flink-console.sh"))) return home;
  throw new InputError(
    `Cannot start Flink: FLINK_HOME ${home === "" ? "is not set" : `(${home}) has no bin/flink-console.sh`}. ` +
      "Point it at a Flink 2 distribution, with a JDK 17 on the PATH. To get one:\n" +
      "  micromamba create -y -p ~/flink -c conda-forge apache-flink\n" +
      '  export FLINK_HOME="$(find ~/flink -type d -path "*/site-packages/pyflink")"',
  );
}

async function jarOf(javaFile: string, home: string): Promise<string> {
  const classes = scratch();
  const jar = join(scratch(), "job.jar");
  await $`javac -proc:none -cp ${join(home, "lib/*")} -d ${classes} ${javaFile}`.quiet();
  await $`jar --create --file ${jar} --main-class ${basename(javaFile, ".java")} -C ${classes} .`.quiet();
  return jar;
}

/** `settings` are added to Flink's configuration. */
export async function startFlink(settings: Record<string, string | number> = {}): Promise<Flink> {
  const home = flinkHome();
  const folder = scratch();
  const restPort = await freePort();
  const hosts = ["jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host"];
  const configuration = {
    ...Object.fromEntries([...hosts, "rest.address", "rest.bind-address"].map((key) => [key, "127.0.0.1"])),
    "rest.port": restPort,
    "jobmanager.rpc.port": await freePort(),
    "jobmanager.memory.process.size": "1g",
    "taskmanager.memory.process.size": "1536m",
    "taskmanager.numberOfTaskSlots": 4,
    "metrics.fetcher.update-interval": "500 ms",
    "env.java.opts.all": "--add-opens=java.base/java.lang=ALL-UNNAMED --add-opens=java.base/java.util=ALL-UNNAMED",
    "io.tmp.dirs": folder,
    "web.tmpdir": folder,
    ...settings,
  };
  const lines = Object.entries(configuration).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  writeFileSync(join(folder, "config.yaml"), lines.join(""));
  // Flink's scripts put the configuration's folder in Java's flags unquoted, so it is named from within.
  const env = { FLINK_CONF_DIR: ".", FLINK_LOG_DIR: "log", FLINK_PID_DIR: "log" };
  mkdirSync(join(folder, "log"));
  for (const name of ["log4j-console.properties", "log4j-cli.properties"]) {
    copyFileSync(join(home, "conf", name), join(folder, name));
  }
  const start = (script: string, ...args: string[]) =>
    startProcess("bash", [join(home, "bin", script), ...args], { cwd: folder, env });
  const managers = ["jobmanager.sh", "taskmanager.sh"].map((script) => start(script, "start-foreground"));
  const stop = async (): Promise<void> => void (await Promise.all(managers.map((manager) => manager.stop(0))));

  const url = `http://127.0.0.1:${restPort}`;
  const get = (path: string): Promise<Record<string, unknown>> =>
    fetch(url + path).then(
      (response) => response.json() as Promise<Record<string, unknown>>,
      () => ({}),
    );
  await waitFor("Flink to start", async () => (await get("/overview"))["slots-total"], ...managers).catch(
    async (thrown) => {
      await stop();
      throw thrown;
    },
  );

  const jars = new Map<string, string>();
  async function submit(javaFile: string, ...args: string[]): Promise<string> {
    const jar = jars.get(javaFile) ?? (await jarOf(javaFile, home));
    jars.set(javaFile, jar);
    const client = start("flink", "run", "--detached", jar, ...args);
    await client.exited;
    const [, jobId] = /JobID (\w+)/.exec(client.outputTail()) ?? [];
    if (jobId === undefined) throw new Error(`Flink did not take ${javaFile}.\n${client.outputTail()}`);
    const runs = async (): Promise<boolean> => {
      const job = (await get(`/jobs/${jobId}`)) as { state?: string; vertices?: { status: string }[] };
      if (job.state === "FAILED") throw new Error(JSON.stringify(await get(`/jobs/${jobId}/exceptions`)));
      return job.vertices !== undefined && job.vertices.length > 0 && job.vertices.every((v) => v.status === "RUNNING");
    };
    await waitFor("the job to run", runs, ...managers);
    return jobId;
  }

  async function cancel(jobId: string): Promise<void> {
    await fetch(`${url}/jobs/${jobId}?mode=cancel`, { method: "PATCH" });
    const ended = async (): Promise<boolean> => /ED$/.test(String((await get(`/jobs/${jobId}`)).state));
    await waitFor("the job to end", ended, ...managers);
  }

  return { url, submit, cancel, stop };
}

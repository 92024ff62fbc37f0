// Runs trials on a target that Weir may first have to start, or to log in to.
import { isAddress } from "../../engine/base/url.ts";
import { variablesOf } from "../../engine/targets/exec.ts";
import { hostedTrial, type Outcome } from "../../engine/targets/hosted_trial.ts";
import type { TrialRequest } from "../../engine/targets/request.ts";
import {
  headersFrom,
  type Served,
  type ServeOptions,
  startConsumers,
  startServer,
} from "../../engine/targets/served.ts";

type Header = [name: string, value: string];
type Place = Pick<ServeOptions, "cwd" | "env">;

export class Serving {
  readonly #signal: AbortSignal;
  readonly #progress: (line: string) => void;
  readonly #place: Place;
  readonly #shownCauses = new Set<string>();
  #current: { params: string; served: Served | undefined; headers: Header[] } | undefined;

  constructor(signal: AbortSignal, progress: (line: string) => void, place: Place = {}) {
    this.#place = place;
    this.#signal = signal;
    this.#progress = progress;
  }

  /** Starts what this request needs, and gives its process. */
  async ready(request: TrialRequest): Promise<number | undefined> {
    const params = JSON.stringify(request.params);
    if (this.#current?.params !== params) await this.stop();
    this.#current ??= { params, ...(await this.#start(request)) };
    return this.#current.served?.pid;
  }

  /** A server stays warm from one trial to the next, unless that left it with a backlog, or dead. */
  async trial(request: TrialRequest, options: { profile?: boolean } = {}): Promise<Outcome> {
    await this.ready(request);
    const { served, headers = [] } = this.#current ?? {};
    const own: TrialRequest = {
      ...request,
      target: served?.origin ? served.origin + request.target : request.target,
      http: request.http && { ...request.http, headers: [...(request.http.headers ?? []), ...headers] },
      plan: { ...request.plan, pid: request.plan.pid ?? served?.pid },
    };
    const outcome = await hostedTrial(own, this.#signal, { ...options, failure: served?.ended });
    for (const [cause, reply] of outcome.failingReplies ?? []) {
      if (!this.#shownCauses.has(cause)) this.#progress(`A reply that failed (${cause}): ${reply}`);
      this.#shownCauses.add(cause);
    }
    const { failure, failures_by_cause } = outcome.sample;
    if (served && (failure || failures_by_cause?.timeout)) await this.stop();
    return outcome;
  }

  async stop(): Promise<void> {
    await this.#current?.served?.stop();
    this.#current = undefined;
  }

  async #start({
    target,
    serve,
    headerFrom,
    http,
    params,
    plan,
  }: TrialRequest): Promise<{ served: Served | undefined; headers: Header[] }> {
    const env = { ...this.#place.env, ...variablesOf(params) };
    const options = { cwd: this.#place.cwd, env, timeoutMs: plan.timeoutMs, signal: this.#signal };
    if (serve && isAddress(String(target)))
      return { served: await startConsumers({ ...serve, ...options }, Number(params.copies ?? 1)), headers: [] };
    const headers = (): Header[] => [...(http?.headers ?? []), ...(this.#current?.headers ?? [])];
    const served = serve && (await startServer({ ...serve, ...options, headers }));
    if (headerFrom === undefined) return { served, headers: [] };
    try {
      return {
        served,
        headers: await headersFrom(headerFrom, served?.origin ?? new URL(String(target)).origin, options),
      };
    } catch (thrown) {
      await served?.stop();
      throw thrown;
    }
  }
}

// A pipeline behind a broker. Weir publishes rows, and either reads the results (?out=) or follows a group (?group=).
import { setTimeout as sleep } from "node:timers/promises";
import { InputError, RunFailure } from "../../base/errors.ts";
import { deadline } from "../../load/deadline.ts";
import { MOST_BATCH_ROWS } from "../../load/driver.ts";
import type { Listener, OpenTarget, Target } from "../../load/target.ts";
import type { TrialPlan } from "../../load/trial/plan.ts";
import { nowUs } from "../../runtime/clock.ts";
import { jsonBatcher } from "../../tables/json_rows.ts";
import { lineReceiver } from "../lines.ts";
import { type Address, badAddress, parseAddress } from "./address.ts";
import { type Broker, type Connection, causeOf, type GroupReading } from "./broker.ts";

/** A client would buffer without limit. With this much on its way, the broker has in effect stopped reading. */
const MOST_UNCONFIRMED = { rows: 30_000, characters: 8 * 2 ** 20 };
/** A silence is explained here just before the trial's timeout, which could not name the topic or the group. */
const SHARE_OF_TIMEOUT = 0.95;
const EARLIER_POLL_MS = 50;

function sender(
  connection: Connection,
  reject: Listener["reject"],
  fail: (thrown: unknown) => void,
): Pick<Target, "send" | "room" | "starved"> {
  const { mostUnconfirmed: allowed } = connection;
  const mostRows = Math.min(allowed ?? MOST_UNCONFIRMED.rows, MOST_UNCONFIRMED.rows);
  const unconfirmed = { rows: 0, characters: 0 };
  const isFull = (): boolean => unconfirmed.rows >= mostRows || unconfirmed.characters >= MOST_UNCONFIRMED.characters;
  const messagesOf = jsonBatcher();
  let onRoom: ((value?: unknown) => void) | undefined;
  const send: Target["send"] = (rows, { firstId, duesUs }) => {
    const messages = messagesOf(rows);
    const characters = messages.reduce((sum, message) => sum + message.length, 0);
    unconfirmed.rows += duesUs.length;
    unconfirmed.characters += characters;
    connection
      .publish(messages, (index, cause) => reject(firstId + index, duesUs[index], cause))
      .then(() => {
        unconfirmed.rows -= duesUs.length;
        unconfirmed.characters -= characters;
        if (!isFull()) onRoom?.();
      }, fail);
    return isFull() ? new Promise((resolve) => (onRoom = resolve)) : undefined;
  };
  // Such a limit is one client's, and says nothing about the consumer.
  return mostRows === allowed
    ? { send, room: () => Math.min(MOST_BATCH_ROWS, mostRows - unconfirmed.rows), starved: () => true }
    : { send };
}

/**
 * A trial begins when the count stands still. While the group works off earlier messages, each reading waits for its
 * next step and counts that, so that a pause between two commits does not pass for the end of them.
 */
function groupCounter(read: () => Promise<GroupReading>, group: string, plan: TrialPlan): () => Promise<number> {
  const lastUs = nowUs() + SHARE_OF_TIMEOUT * (plan.timeoutMs + (plan.leftoversMs ?? 0)) * 1000;
  let steps = 0;
  let lastAt: string | undefined;
  let caughtUp = false;
  return async () => {
    const endUs = nowUs() + SHARE_OF_TIMEOUT * plan.timeoutMs * 1000;
    for (; ; await sleep(EARLIER_POLL_MS)) {
      const { finished, earlierAt } = await read();
      caughtUp ||= earlierAt === undefined;
      if (caughtUp) return steps + finished;
      if (nowUs() > Math.min(endUs, lastUs)) break;
      if (earlierAt === lastAt) continue;
      lastAt = earlierAt;
      return ++steps;
    }
    const remedy =
      steps > 1
        ? "Let it catch up, or raise --timeout"
        : "It does not move: start its consumers. If they are only slow, raise --timeout";
    throw new RunFailure(`the group "${group}" has earlier messages to finish. ${remedy}`);
  };
}

function silenceOf({ topic, settings: { out, group } }: Address, timeoutMs: number): string {
  const missed = group === undefined ? `nothing came on "${out}"` : `the group "${group}" finished none of them`;
  return `it never answered for ${timeoutMs / 1000} s: rows went to "${topic}", and ${missed}. Check both names, and that its consumer runs. If it is only slow, raise --timeout`;
}

export function brokerTarget(broker: Broker, text: string, plan: TrialPlan): OpenTarget {
  const address = parseAddress(text, broker.form);
  const { out, group } = address.settings;
  if (out === undefined && group === undefined)
    throw badAddress(broker.form, "it does not say where to see the results");
  if (out !== undefined && group !== undefined) throw badAddress(broker.form, "it has both out and group");
  const { timeoutMs } = plan;
  const patienceMs = SHARE_OF_TIMEOUT * timeoutMs;

  return async (listener) => {
    let connection: Connection | undefined;
    let answered = false;
    let silence: NodeJS.Timeout | undefined;
    const explain = (thrown: unknown): string => causeOf(thrown, broker, address, connection !== undefined);
    const fail = (thrown: unknown): void => listener.fail(explain(thrown));
    const reject: Listener["reject"] = (id, dueUs, cause) => {
      answered = true;
      listener.reject(id, dueUs, cause);
    };

    async function readResults(opened: Connection, topic: string): Promise<undefined> {
      const receive = lineReceiver(listener);
      await opened.subscribe(topic, (message) => {
        answered = true;
        receive(message, 0, message.length, nowUs());
      });
    }

    async function followGroup(opened: Connection, name: string): Promise<Target["completed"]> {
      const read = await (opened as Required<Connection>).follow(name);
      async function noting(): Promise<GroupReading> {
        const reading = await deadline(patienceMs, read());
        answered ||= reading.finished > 0;
        return reading;
      }
      const count = groupCounter(noting, name, plan);
      return () =>
        count().catch((thrown) => {
          fail(thrown);
          throw thrown;
        });
    }

    try {
      // The clients' own limits cover the socket, but not a server that accepts it and then says nothing.
      const opened = await deadline(timeoutMs, broker.connect(address, timeoutMs, fail));
      connection = opened;
      const sending = sender(opened, reject, fail);
      return {
        ...sending,
        completed: await (group === undefined ? readResults(opened, out as string) : followGroup(opened, group)),
        send(rows, tickets) {
          silence ??= setTimeout(() => answered || listener.fail(silenceOf(address, timeoutMs)), patienceMs);
          return sending.send(rows, tickets);
        },
        stop() {
          clearTimeout(silence);
          return opened.close();
        },
      };
    } catch (thrown) {
      connection?.close().catch(() => {});
      throw thrown instanceof InputError ? thrown : new RunFailure(explain(thrown));
    }
  };
}

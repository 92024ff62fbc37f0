// What Weir needs of any broker. Each adapter beside this file gives it, and `broker_target.ts` makes a target of it.
import { messageOf, RunFailure } from "../../base/errors.ts";
import type { Address, AddressForm } from "./address.ts";

export interface GroupReading {
  /** Of the messages that this connection has published, those that the group has finished. */
  finished: number;
  /** While it works on messages that were there before: a text that changes whenever it gets further. */
  earlierAt?: string;
}

export interface Connection {
  /** Where the broker allows a client only so many messages that it has not confirmed. */
  mostUnconfirmed?: number;
  /**
   * Sends to the address's topic, whatever is still unconfirmed. Resolves once the broker has taken or refused each
   * message, and rejects when the run cannot go on.
   */
  publish(messages: string[], refuse: (index: number, cause: string) => void): Promise<unknown>;
  /** Once it resolves, every later message on this topic is received. */
  subscribe(topic: string, receive: (message: Uint8Array) => void): Promise<void>;
  /** For a broker with groups. It is called before anything is published. */
  follow?(group: string): Promise<() => Promise<GroupReading>>;
  close(): Promise<unknown>;
}

export interface Broker {
  form: AddressForm;
  /** `fail` is for an error that comes later, and belongs to no call. */
  connect(address: Address, timeoutMs: number, fail: (thrown: unknown) => void): Promise<Connection>;
  /** Whether the client's error says that the login was refused. */
  deniesLogin(thrown: unknown): boolean;
}

/** For an error that Weir has put into words, and for any of the client's. */
export function causeOf(thrown: unknown, broker: Broker, address: Address, connected: boolean): string {
  const { name } = broker.form;
  const place = `${name} at ${address.servers.join(",")}`;
  if (thrown instanceof RunFailure) return thrown.message;
  if (broker.deniesLogin(thrown)) {
    const prefix = name.toUpperCase();
    return `${place} denied the login. Check the credentials, which Weir takes from ${prefix}_USER and ${prefix}_PASSWORD`;
  }
  const words = wordsOf(thrown, address);
  return connected
    ? `the connection to ${place} failed (${words}). Look at the broker's log`
    : `cannot connect to ${place} (${words}). Check that it runs there, and whether it wants TLS or credentials`;
}

/** A client's own words. A server may quote the command that it did not understand, with the password in it. */
export function wordsOf(thrown: unknown, { password }: Address): string {
  // An error that sums up the attempts at a host's addresses has only a code.
  const words = messageOf(thrown).trim() || String(Object(thrown).code ?? "refused");
  return password ? words.replaceAll(password, "***") : words;
}

export function denied({ name }: AddressForm, action: string, subject: string): RunFailure {
  return new RunFailure(
    `${name} denied Weir the permission to ${action} "${subject}". Allow that for this user, or use another name`,
  );
}

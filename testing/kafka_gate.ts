// What the mock cluster lacks, put in front of it: TLS, SASL/PLAIN, and topics that are absent, denied or full.
import { once } from "node:events";
import { type AddressInfo, connect, type Socket } from "node:net";
import { createServer, type TlsOptions } from "node:tls";
import { type Server, startMockKafka } from "./servers.ts";

const API = { produce: 0, metadata: 3, findCoordinator: 10, saslHandshake: 17, apiVersions: 18, saslAuthenticate: 36 };
const ERROR = { unknownTopic: 3, messageTooLarge: 10, topicDenied: 29, saslFailed: 58 };

function integer(bytes: number, value: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeIntBE(value, 0, bytes);
  return buffer;
}

const text = (value: string): Buffer => Buffer.concat([integer(2, value.length), Buffer.from(value)]);
const framed = (body: Buffer): Buffer => Buffer.concat([integer(4, body.length), body]);

async function* framesOf(socket: Socket): AsyncGenerator<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const piece of socket) {
    bytes = Buffer.concat([bytes, piece]);
    while (bytes.length >= 4 && bytes.length >= 4 + bytes.readInt32BE()) {
      const end = 4 + bytes.readInt32BE();
      yield bytes.subarray(4, end);
      bytes = bytes.subarray(end);
    }
  }
}

/** Writes an error code this many bytes after the start of a topic's name. */
function setError(reply: Buffer, topic: string, offset: number, code: number): void {
  const at = reply.indexOf(text(topic));
  if (at >= 0) reply.writeInt16BE(code, at + offset);
}

function rewritten(api: number, reply: Buffer, port: number): Buffer {
  if (api === API.apiVersions && reply.readInt16BE(4) === 0) {
    const sasl = [API.saslHandshake, 0, 1, API.saslAuthenticate, 0, 0].map((value) => integer(2, value));
    return Buffer.concat([reply.subarray(0, 6), integer(4, reply.readInt32BE(6) + 2), ...sasl, reply.subarray(10)]);
  }
  if (api === API.metadata || api === API.findCoordinator) {
    const host = text("127.0.0.1");
    reply.writeInt32BE(port, reply.indexOf(host) + host.length);
  }
  if (api === API.metadata) {
    setError(reply, "absent", -2, ERROR.unknownTopic);
    setError(reply, "closed", -2, ERROR.topicDenied);
  }
  // The count of partitions and the first one's number stand between the name and the code.
  if (api === API.produce) setError(reply, "full", text("full").length + 8, ERROR.messageTooLarge);
  return reply;
}

async function serve(client: Socket, broker: Socket, login: string): Promise<void> {
  const replies = framesOf(broker);
  let admitted = false;
  for await (const request of framesOf(client)) {
    const api = request.readInt16BE();
    const answer = (...parts: Buffer[]) => client.write(framed(Buffer.concat([request.subarray(4, 8), ...parts])));
    if (api === API.saslHandshake) answer(integer(2, 0), integer(4, 1), text("PLAIN"));
    else if (api === API.saslAuthenticate) {
      admitted = request.toString().endsWith(login);
      answer(integer(2, admitted ? 0 : ERROR.saslFailed), text(admitted ? "" : "Invalid login"), integer(4, 0));
    } else if (admitted || api === API.apiVersions) {
      broker.write(framed(request));
      client.write(framed(rewritten(api, (await replies.next()).value, client.localPort as number)));
    } else return;
  }
}

/** The topic `absent` does not exist, `closed` is denied, and `full` refuses every message. */
export async function startGatedKafka(tls: TlsOptions, user: string, password: string): Promise<Server> {
  const mock = await startMockKafka();
  const gate = createServer(tls, async (client) => {
    const broker = connect(Number(mock.address.split(":")[1]), "127.0.0.1");
    for (const socket of [client, broker]) socket.setNoDelay(true).on("error", () => {});
    await serve(client, broker, `\0${user}\0${password}`).catch(() => {});
    client.destroy();
    broker.destroy();
  });
  await once(gate.listen(0, "127.0.0.1"), "listening");
  return {
    address: `127.0.0.1:${(gate.address() as AddressInfo).port}`,
    stop: () => mock.stop().finally(() => gate.close()),
  };
}

// Streams examples to both services, and prints what they learn.

import { Readable, type Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

import { credentials, loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

import type { Piece__Output } from "./generated/conjecture/common/v1/Piece.js";
import type { Example } from "./generated/conjecture/dfa/v1/Example.js";
import type { Model__Output } from "./generated/conjecture/dfa/v1/Model.js";
import type { ProtoGrpcType } from "./generated/service.js";

const batchSize = 1000;

const schemas = loadSync(["conjecture/dfa/v1/service.proto", "conjecture/pattern/v1/service.proto"], {
  includeDirs: [fileURLToPath(new URL("../../../proto", import.meta.url))],
  longs: Number,
  enums: String,
  defaults: true,
});
const { conjecture } = loadPackageDefinition(schemas) as unknown as ProtoGrpcType;
const { DfaService } = conjecture.dfa.v1;
const { PatternService } = conjecture.pattern.v1;

/** Yields the responses, joining those that came in pieces because they pass 4 MiB. */
async function* whole<R extends { piece: Piece__Output | null }>(
  responses: AsyncIterable<R>,
  parse: (data: Buffer) => R,
): AsyncGenerator<R> {
  const pieces: Buffer[] = [];
  for await (const response of responses) {
    if (!response.piece) {
      yield response;
      continue;
    }
    pieces.push(response.piece.data);
    if (response.piece.last) yield parse(Buffer.concat(pieces.splice(0)));
  }
}

/** Sends a request for each batch, at the server's pace. Their end asks for the final conjecture. */
function send<T>(call: Writable, examples: T[], wrap: (batch: T[]) => object): void {
  function* batches(): Generator<object> {
    for (let i = 0; i < examples.length; i += batchSize) yield { examples: wrap(examples.slice(i, i + batchSize)) };
  }
  Readable.from(batches()).pipe(call);
}

/** Labels the orders of a shop at which an order is a product and its payment. */
function orders(products: number): Example[] {
  const examples: Example[] = [
    { symbols: [], accept: false },
    { symbols: ["pay"], accept: false },
  ];
  for (let n = 0; n < products; n++) {
    const product = `add /catalogue/laboratory-supplies/item/${n}`;
    examples.push({ symbols: [product, "pay"], accept: true }, { symbols: [product], accept: false });
  }
  return examples;
}

async function learnAutomaton(address: string, examples: Example[]): Promise<Model__Output> {
  const service = new DfaService(address, credentials.createInsecure());
  const call = service.learn();
  send(call, examples, (list) => ({ list }));
  let model: Model__Output | null | undefined;
  for await (const response of whole(call, DfaService.service.Learn.responseDeserialize)) {
    for (const refusal of response.refusals) throw new Error(`example ${refusal.position}: ${refusal.message}`);
    model = response.conjecture?.model ?? model;
  }
  service.close();
  if (!model) throw new Error("the stream ended without a conjecture");
  return model;
}

/** Returns each pattern with its number of lines. The stream sends only what changes. */
async function learnPatterns(address: string, log: string[]): Promise<[string, number][]> {
  const service = new PatternService(address, credentials.createInsecure());
  const call = service.learn();
  send(call, log, (lines) => ({ lines }));
  const texts = new Map<string, string>();
  const counts: Record<string, number> = {};
  for await (const response of whole(call, PatternService.service.Learn.responseDeserialize)) {
    const changes = response.conjecture?.changes;
    for (const id of changes?.removed ?? []) texts.delete(id);
    for (const { pattern } of changes?.added ?? []) if (pattern) texts.set(pattern.id, pattern.text);
    Object.assign(counts, response.counts?.lines);
  }
  service.close();
  return [...texts].map(([id, text]) => [text, counts[id]]);
}

const { values: flags } = parseArgs({
  options: {
    dfa: { type: "string", default: "localhost:7350" },
    pattern: { type: "string", default: "localhost:7350" },
    products: { type: "string", default: "5" }, // 100000 makes a model of more than 4 MiB
  },
});

const model = await learnAutomaton(flags.dfa, orders(Number(flags.products)));
console.log(`automaton: ${model.states} states, ${model.alphabet.length} symbols`);

const log = Array.from({ length: 2500 }, (_, n) => [`order ${n} opened`, `order ${n} paid with ${(n * 7) % 900} points`]);
for (const [text, count] of (await learnPatterns(flags.pattern, log.flat())).sort()) {
  console.log(`pattern: ${count} ${text}`);
}

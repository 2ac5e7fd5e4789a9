// The shop's order and delivery service. It answers only calls that Hubbub has signed.
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import type { Question } from 'hubbub/features';
import { Webhook } from 'standardwebhooks';
import { createAnswers } from './orders.ts';

const MAX_BODY_BYTES = 256 * 1024;

export function createShopService(secret: string): Server {
  const answers = new Map(Object.entries(createAnswers()));
  const signatures = new Webhook(secret);

  async function serve(request: IncomingMessage): Promise<[status: number, body: unknown]> {
    const answer = answers.get(request.url ?? '');
    if (!answer) return [404, { error: 'No such path.' }];
    if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) return [413, { error: 'Too large.' }];
    let question: Question;
    try {
      question = signatures.verify(await text(request), request.headers as Record<string, string>) as Question;
    } catch {
      return [401, { error: 'The signature is not valid.' }];
    }
    return [200, answer(question)];
  }

  async function respond(request: IncomingMessage, response: ServerResponse) {
    const [status, body] = await serve(request).catch((): [number, unknown] => [400, { error: 'Not a question.' }]);
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  }
  return createServer((request, response) => void respond(request, response));
}

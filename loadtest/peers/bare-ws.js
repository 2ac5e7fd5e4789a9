// A bare ws server, which sends the body of each POST to every socket.
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { WebSocketServer } from 'ws';

const server = createServer((request, response) => {
  void buffer(request).then((frame) => {
    response.end('{}');
    for (const socket of sockets.clients) socket.send(frame, { binary: false });
  });
});
const sockets = new WebSocketServer({ server });
sockets.on('connection', (socket) => socket.once('message', () => socket.send('{"type":"subscribed"}')));
server.listen(0, '127.0.0.1', () => console.log(`listening on http://127.0.0.1:${server.address().port}`));

// A process that runs the embedded database in the given folder, and each statement that its parent sends.
import { embeddedClient } from '../../dist/platform/database/embedded/client.js';
import { startEmbedded } from '../../dist/platform/database/embedded/embedded.js';
import { createLogger } from '../../dist/platform/telemetry/logger.js';

const embedded = await startEmbedded(process.argv[2], createLogger('fatal'));
const db = embeddedClient(embedded.connect());
process.on('message', (text) => {
  void db.query(text).then(
    (rows) => process.send(rows),
    (error) => process.send(error.message),
  );
});
process.on('disconnect', () => process.exit());
process.send('ready');

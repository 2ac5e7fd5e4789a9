#!/usr/bin/env node
import { Command, InvalidArgumentError } from 'commander';
import { toError } from '../platform/errors.ts';
import { VERSION } from '../platform/version.ts';
import { ROLES, type Role } from '../protocol/envelope.ts';

/** These already say what to do, so a stack would only hide it. */
const EXPLAINED = ['StartupError', 'DefinitionError', 'Problem'];

function addRole(role: string, earlier: Role[] = []): Role[] {
  if (!ROLES.includes(role as Role)) throw new InvalidArgumentError(`Choose from ${ROLES.join(', ')}.`);
  return [...earlier, role as Role];
}

function wholeNumber(text: string): number {
  if (!/^[1-9]\d{0,9}$/.test(text)) throw new InvalidArgumentError('Use a whole number from 1 up.');
  return Number(text);
}

// Commands load their own code, so that a small one does not wait for the whole engine.
const program = new Command('hubbub').version(VERSION);
program
  .command('start')
  .description('serve until SIGTERM or SIGINT')
  .action(async () => (await import('./commands/start.ts')).start());
program
  .command('token')
  .description("print a token signed with this installation's secret")
  .argument('<user>', "the user's id")
  .option('--role <role>', `one of ${ROLES.join(', ')}; may be repeated`, addRole)
  .option('--name <name>', "the user's display name")
  .option('--expires-in <seconds>', 'how long it is valid', wholeNumber, 86_400)
  .action(async (user, options) => (await import('./commands/token.ts')).token(user, options));

try {
  await program.parseAsync();
} catch (thrown) {
  const error = toError(thrown);
  console.error(EXPLAINED.includes(error.name) ? `hubbub: ${error.message}` : error);
  process.exitCode = 1;
}
// The adopter's config may have left handles open. Writes to a pipe finish first.
process.stdout.write('', () => process.exit());

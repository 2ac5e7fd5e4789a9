import { InvalidArgumentError, Option } from 'commander';
import { MODES, type Mode } from './installation.ts';

export function count(text: string): number {
  if (!/^\d{1,8}$/.test(text)) throw new InvalidArgumentError('Use a whole number.');
  return Number(text);
}

export function positive(text: string): number {
  if (count(text) === 0) throw new InvalidArgumentError('Use 1 or more.');
  return count(text);
}

export const mode = (preset: Mode): Option =>
  new Option('--mode <mode>', 'postgres and cluster need `npm run services:start`').choices(MODES).default(preset);

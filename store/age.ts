// hubbub.age: the time by which outcomes and changes expire. It moves on only as real time passes.
import type { Sql } from '../platform/database/database.ts';

export async function loadAge(sql: Sql): Promise<number> {
  return (await sql.query('select milliseconds from hubbub.age'))[0]?.milliseconds as number;
}

/** Does nothing if the age has moved since it was read, so that two nodes never count the same time. */
export async function addToAge(sql: Sql, age: number, elapsedMs: number): Promise<void> {
  await sql.query('update hubbub.age set milliseconds = $2 where milliseconds = $1', [
    age,
    age + Math.floor(elapsedMs),
  ]);
}

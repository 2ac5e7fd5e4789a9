/** A reason not to run that an operator can fix. It is printed without a stack. */
export class StartupError extends Error {
  override name = 'StartupError';

  constructor(problem: string, remedy: string, options?: ErrorOptions) {
    super(`${problem} ${remedy}`, options);
  }
}

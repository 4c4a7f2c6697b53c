// Describes a command line as data. `cli` holds the `createProgram` and `normalizeArgv` of a release, or of src/.

function commandsOf(command, path = []) {
  return [{ command, path }, ...command.commands.flatMap((child) => commandsOf(child, [...path, child.name()]))];
}

function describeFlag(option) {
  return {
    short: option.short,
    takes: option.variadic ? 'list' : option.required ? 'value' : 'nothing',
    negated: option.negate,
    mandatory: option.mandatory,
    hidden: option.hidden,
    choices: option.argChoices,
    default: /\(default: ([^)]*)\)/.exec(option.description)?.[1],
  };
}

const asJson = (value) => JSON.parse(JSON.stringify(value));

/** The arguments and flags of each command. */
export function describeCommands(cli) {
  const entries = commandsOf(cli.createProgram('')).map(({ command, path }) => [
    ['davit', ...path].join(' '),
    {
      arguments: command.registeredArguments.map((it) => ({ required: it.required, variadic: it.variadic })),
      flags: Object.fromEntries(command.options.map((option) => [option.long, describeFlag(option)])),
    },
  ]);
  return asJson(Object.fromEntries(entries));
}

/** The command, arguments and flag values that a line selects, or 'refused' for a usage error. */
export function parseLine(cli, line) {
  const program = cli.createProgram('');
  let parsed;
  for (const { command, path } of commandsOf(program)) {
    command.configureOutput({ writeOut() {}, writeErr() {} });
    if (command.commands.length > 0) continue;
    command.action(() => {
      // Without davit.yaml, a switch that is set to its default means the same as none.
      const isDefault = (name, value) =>
        command.options.some((it) => !it.hidden && !it.required && it.attributeName() === name && value === it.negate);
      const given = Object.entries(command.opts()).filter(
        ([name, value]) => command.getOptionValueSource(name) === 'cli' && !isDefault(name, value),
      );
      parsed = { command: path.join(' '), arguments: command.args, flags: Object.fromEntries(given) };
    });
  }
  try {
    program.parse(cli.normalizeArgv(program, line.split(' ')), { from: 'user' });
  } catch (error) {
    if (error.name === 'CommanderError') return 'refused';
    throw error;
  }
  return asJson(parsed);
}

/** The command that abbreviated words select, such as `service apply` for `s a`. */
export function resolveCommand(cli, words) {
  return cli
    .normalizeArgv(cli.createProgram(''), words.split(' '))
    .filter((word) => word !== '--')
    .join(' ');
}

/** Every abbreviation that selects a command, with that command. */
export function shortForms(cli) {
  const forms = commandsOf(cli.createProgram('')).flatMap(({ path }) => {
    const name = path.at(-1) ?? '';
    return [...name]
      .map((_, index) => name.slice(0, index + 1))
      .flatMap((prefix) => [prefix, prefix.replaceAll('-', '_')])
      .map((prefix) => [[...path.slice(0, -1), prefix].join(' '), path.join(' ')]);
  });
  return Object.fromEntries(forms.filter(([words, command]) => resolveCommand(cli, words) === command));
}

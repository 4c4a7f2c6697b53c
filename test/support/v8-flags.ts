// Tests run much code briefly, so with its defaults V8's optimizer takes a third of their CPU and does not repay it.
import { setFlagsFromString } from 'node:v8';

setFlagsFromString('--no-turbo-inlining');
// Later versions of Node do not have this flag.
if (process.version.startsWith('v20.')) setFlagsFromString('--interrupt-budget=500000');

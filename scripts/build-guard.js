// npm prepares a git dependency with a second `npm install`, which inherits --global. That one installs no build tools,
// and replaces the directory that the first is still filling. This check therefore has to be plain JavaScript.
const { _PACOTE_NO_PREPARE_: fromGit, npm_config_global: isGlobal } = process.env;

if (fromGit && isGlobal === 'true') {
  console.error(`npm cannot build a global install from a git URL. Pack it first:
  npm install --global "./$(npm pack --silent GIT_URL)"`);
  process.exit(1);
}

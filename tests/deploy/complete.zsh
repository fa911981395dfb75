# zsh -f complete.zsh FOLDER LINE: presses Tab after LINE in a real zsh, and prints what it offers.
zmodload zsh/zpty
export FOLDER=$1 TERM=vt100
zpty shell zsh -f -i
zpty -w shell '
  fpath=($FOLDER $fpath)
  autoload compinit && compinit -u -d $HOME/zcompdump
  compadd() {
    local -a found
    if (( ! ${@[(I)-[ADO]]} )); then
      builtin compadd -O found "$@"
      print -l -- $found >>$HOME/offers
    fi
    builtin compadd "$@"
  }
  finish() { kill -KILL $$ }
  comppostfuncs=(finish)
  : >$HOME/offers
  zle-line-init() { print READY$((1 + 1)) }
  zle -N zle-line-init'
zpty -r shell output '*READY2*'
zpty -w -n shell "$2"$'\t'
while zpty -r shell output; do :; done
cat $HOME/offers

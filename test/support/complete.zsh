# Types a line and a Tab into an interactive zsh, and prints the line as completed.
# Usage: zsh -f complete.zsh SETUP LINE
zmodload zsh/zpty
export SETUP=$1
zpty shell zsh -f -i
zpty -w shell 'eval $SETUP; show() { print -r "<""line>$BUFFER<""/line>"; BUFFER= }; zle -N show; bindkey ^G show; print rea""dy'
zpty -r shell screen '*ready*'
zpty -w -n shell "$2"$'\t\C-g'
zpty -r shell screen '*</line>*'
zpty -d shell
print -r -- "${${screen##*<line>}%%</line>*}"

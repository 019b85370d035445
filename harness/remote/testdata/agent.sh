# A stand-in for an agent. It keeps each prompt in $WORK/prompts, and does whatever the prompt spells as
# "write WORD to FILE", whoever said it. It settles a conflict by keeping both sides.
prompt=$WORK/prompts/$AUTOSURE_ROUND
cat >"$prompt"
while grep -q 'take your time' "$prompt" && [ ! -e "$WORK/go" ]; do sleep 0.1; done

if grep -q 'These files conflict' "$prompt"; then
	for file in $(grep -l '^<<<<<<<' ./*); do
		grep -v '^[<=>|]\{7\}' "$file" >"$file.new" && mv "$file.new" "$file"
	done
	echo 'Keep both sides'
	exit
fi
orders=$(sed '/^# What to do/q' "$prompt" | grep -o 'write [a-z]* to [a-z]*')
if [ -z "$orders" ]; then
	echo 'Nothing is asked.'
else
	echo "$orders" | while read -r _ word _ file; do echo "$word" >"$file"; done
	echo "Change" $(echo "$orders" | cut -d' ' -f4)
	printf '\n/merge\nFixes #2 for @stranger\n'
fi
echo 'AUTOSURE: done'

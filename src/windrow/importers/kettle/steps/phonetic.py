"""Scripts that define `sound(text)`, a code which is the same for English words that sound alike."""

_LETTERS = "import itertools\ndef letters(text):\n    return [c for c in text.upper() if 'A' <= c <= 'Z']\n"
SOUNDS = {
    # H and W do not part two letters of one digit, as a vowel does.
    "soundex": _LETTERS
    + """def sound(text):
    word = letters(text)
    heard = word[:1] + [c for c in word[1:] if c not in "HW"]
    runs = [digit for digit, _ in itertools.groupby("01230120022455012623010202"[ord(c) - 65] for c in heard)]
    return (word[0] + "".join(runs[1:]).replace("0", "") + "000")[:4] if word else ""
""",
    "refinedsoundex": _LETTERS
    + """def sound(text):
    word = letters(text)
    runs = [digit for digit, _ in itertools.groupby("01360240043788015936020505"[ord(c) - 65] for c in word)]
    return "".join(word[:1] + runs)
""",
}

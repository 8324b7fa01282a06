"""What Chinese identifiers look like, as patterns that both `re` and Polars take."""

MOBILE = "1[3-9][0-9]{9}"
PROVINCE = "(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3]|9[1-9])"
ID_NUMBER = PROVINCE + "[0-9]{4}(?:19|20)[0-9]{9}[0-9X]"

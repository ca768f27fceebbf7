# The baseline of Winatmoko et al.: each word gets its commonest training tag.
kind: argmax

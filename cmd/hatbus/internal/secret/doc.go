// Package secret keeps passwords and tokens out of what hatbus prints. It has two ways to do that.
//
// [Mask] hides whatever looks like a password or a token, in text from anywhere:
//
//	postgres://etl:s3cret@db/shop  becomes  postgres://etl:[hidden]@db/shop
//
// That is not enough for an error message, which may quote only a part of an argument: cut short, split at a comma,
// or cleaned as a path. What is left of a URL then no longer looks like one. So [Find] takes the secrets from the
// whole arguments, and [Secrets.Hide] knows a piece of one by the characters that stand beside it.
package secret

// Package bucket reaches the objects below s3://BUCKET/PREFIX, on S3 or on a server that speaks its protocol.
//
// [Open] takes the server and the credentials from the AWS_* variables and from AWS's files. It differs from AWS's own
// tools in one way: hatbus connects only where it is told to, so it asks an instance's metadata address for credentials
// only if AWS_EC2_METADATA_DISABLED is false.
//
// A prefix is a folder, with or without its last slash, and objects are named relative to it. An error names its cause
// and a next step, and holds no secret.
package bucket

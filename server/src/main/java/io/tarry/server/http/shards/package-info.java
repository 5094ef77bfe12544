/** Answers the HTTP API in a cluster with several shards, by passing each request to the shards that it concerns and merging their answers. */
@NullMarked
package io.tarry.server.http.shards;

import org.jspecify.annotations.NullMarked;

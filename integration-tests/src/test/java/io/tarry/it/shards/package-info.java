/** Tests of clusters with several shards, through stock clients, the HTTP API and the commands. */
package io.tarry.it.shards;

/** Tests of several shards together. Each has a simulated machine, and their calls cross a simulated network. */
package io.tarry.broker.shards;

/**
 * Keeps the CommitLogs of several nodes alike, on SOFAJRaft. {@link io.tarry.replication.ClusterBootstrap} readies a
 * data folder, and {@link io.tarry.replication.ClusterNode} runs its store as a member. May use the store's public API.
 * Knows nothing of topics or of Kafka's requests.
 */
@NullMarked
package io.tarry.replication;

import org.jspecify.annotations.NullMarked;

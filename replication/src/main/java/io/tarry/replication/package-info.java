/**
 * Replicates the CommitLog across several nodes, with SOFAJRaft. {@link io.tarry.replication.ClusterBootstrap} prepares
 * a data folder, and {@link io.tarry.replication.ClusterNode} runs its store as a member. This module may use the
 * store, and knows nothing of topics or of Kafka's requests.
 */
@NullMarked
package io.tarry.replication;

import org.jspecify.annotations.NullMarked;

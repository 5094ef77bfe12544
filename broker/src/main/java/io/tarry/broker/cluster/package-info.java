/**
 * The broker's view of the nodes that replicate its log. The code that creates the broker supplies the replication
 * itself.
 */
@NullMarked
package io.tarry.broker.cluster;

import org.jspecify.annotations.NullMarked;

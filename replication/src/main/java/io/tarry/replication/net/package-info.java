/** Calls between the nodes of a cluster, on Netty. Knows nothing of what they mean. */
@NullMarked
package io.tarry.replication.net;

import org.jspecify.annotations.NullMarked;

/** What a broker knows of the nodes that share its log. How they do that is for whoever wires the broker. */
@NullMarked
package io.tarry.broker.cluster;

import org.jspecify.annotations.NullMarked;

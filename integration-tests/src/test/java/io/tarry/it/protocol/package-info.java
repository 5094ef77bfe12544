/** Details of Kafka's protocol that stock clients rely on but cannot be made to show on demand. */
package io.tarry.it.protocol;

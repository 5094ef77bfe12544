<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.tarry</groupId>
  <artifactId>other-kafka-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>
  <description>Lists the jars of the Kafka version that -Dother.version names. It is not a part of the build.</description>

  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId>
      <artifactId>kafka_2.13</artifactId>
      <version>${other.version}</version>
    </dependency>
  </dependencies>
</project>

require "json"
require_relative "slot"

module Net
  # Holds slots.
  class Tcp::Pool < Base
    # About the first method.
    def self.open(url)
      # Before the first statement.
      slots.take!(url)
    rescue Closed
      nil
      # After the last.
    end

    NAMES = [
      :idle,
    ].freeze

    def empty? = true
    def <=>(other); 0; end
    def size=(value); end

    private def text
      <<~TEXT
        def not_a_method
        end
      TEXT
    end

    class << self
      def create
      end
    end
  end
end

RSpec.describe Pool do
  it "waits" do
    expect(1)
  end
end
